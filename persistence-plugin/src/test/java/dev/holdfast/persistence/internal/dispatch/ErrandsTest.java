package dev.holdfast.persistence.internal.dispatch;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class ErrandsTest {
  private final List<String> ran = new ArrayList<>();

  @Test
  void nothingQueuesBehindAnErrandThatBlocks() {
    Errands.runAfter(
        () -> {
          Errands.add(errand("first commit", true));
          Errands.add(errand("actor", false));
          Errands.add(errand("last commit", true));
          return true;
        });
    assertThat(ran).containsExactly("first commit elsewhere", "actor here", "last commit here");
  }

  @Test
  void errandsBeyondTheBoundGoElsewhere() {
    Errands.runAfter(
        () -> {
          IntStream.range(0, 100).forEach(i -> Errands.add(errand("actor", false)));
          return true;
        });
    assertThat(ran).hasSize(100).startsWith("actor here").endsWith("actor elsewhere");
    assertThat(Errands.areTaken()).isFalse();
  }

  @Test
  void aThreadNearTheEndOfItsStackTakesNone() {
    Supplier<Integer> roomIfTaken = () -> Errands.areTaken() ? room() : 0;
    // Also loads the classes, for which there would be no room later.
    assertThat(Errands.runAfter(roomIfTaken)).isPositive();
    assertThat(whereFirstTaken(roomIfTaken)).isGreaterThan(50);
  }

  /** Overflows, then unwinds until errands are taken. */
  @SuppressWarnings("InfiniteRecursion")
  private static int whereFirstTaken(Supplier<Integer> roomIfTaken) {
    try {
      int room = whereFirstTaken(roomIfTaken);
      return room > 0 ? room : Errands.runAfter(roomIfTaken);
    } catch (StackOverflowError e) {
      return 0;
    }
  }

  @SuppressWarnings("InfiniteRecursion")
  private static int room() {
    try {
      return room() + 1;
    } catch (StackOverflowError e) {
      return 1;
    }
  }

  private Errands.Errand errand(String name, boolean blocks) {
    return new Errands.Errand(
        () -> ran.add(name + " here"), () -> ran.add(name + " elsewhere"), blocks);
  }
}
