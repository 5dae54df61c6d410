package dev.holdfast.benchmarks;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Iterator;
import java.util.List;
import org.junit.jupiter.api.Test;

class ComparisonTest {
  @Test
  void contendersTakeTurnsGoingFirstAndWarmUpsDoNotCount() throws Exception {
    StringBuilder order = new StringBuilder();
    Iterator<Double> ours = List.of(999.0, 20.0, 90.0, 40.0).iterator();
    Iterator<Double> baseline = List.of(1.0, 10.0, 30.0, 40.0).iterator();

    Comparison result =
        Comparison.alternate(
            1,
            3,
            () -> {
              order.append('o');
              return ours.next();
            },
            () -> {
              order.append('b');
              return baseline.next();
            });

    assertThat(order).hasToString("boobboob");
    assertThat(result.ratio()).isEqualTo(new Spread(2, 1, 3));
    assertThat(result.ours()).isEqualTo(new Spread(40, 20, 90));
  }
}
