package dev.holdfast.persistence.internal.repair;

import dev.holdfast.persistence.internal.chain.SnapshotTie;
import dev.holdfast.persistence.internal.ledger.Head;
import dev.holdfast.persistence.internal.ledger.HeadTable;
import dev.holdfast.persistence.internal.ledger.Ledger;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiConsumer;

/** Compares the heads of two copies of a store. */
public final class HeadComparison {
  private static final int PAGE = 1000;

  private HeadComparison() {}

  /**
   * Hands over each verified head of {@code these} that {@code those} does not hold unchanged, with
   * what it holds there. Each page is read from {@code these} first, so a live store is never
   * behind by chance.
   */
  public static void differences(
      Ledger these, Ledger those, BiConsumer<Head, Optional<Head>> visitor) {
    for (String after = ""; after != null; ) {
      String from = after;
      List<Head> page =
          these.database().read(sql -> HeadTable.page(sql, from, PAGE)).stream()
              .map(HeadTable.Entry::head)
              .toList();
      Map<String, HeadTable.Entry> others =
          those
              .database()
              .read(sql -> HeadTable.find(sql, page.stream().map(Head::streamId).toList()));
      for (Head head : page) {
        Optional<Head> other =
            Optional.ofNullable(others.get(head.streamId())).map(HeadTable.Entry::head);
        if (other.filter(found -> Arrays.equals(found.seal(), head.seal())).isEmpty()
            && these.verifies(head)) {
          visitor.accept(head, other);
        }
      }
      after = page.size() < PAGE ? null : page.get(PAGE - 1).streamId();
    }
  }

  /**
   * Whether {@code theirs}, a copy's head, may know more than {@code store}, whose head is {@code
   * ours}.
   */
  public static boolean contradicts(Head theirs, Optional<Head> ours, Ledger store) {
    if (ours.isEmpty() || !store.verifies(ours.get())) {
      return true;
    }
    Head head = ours.get();
    return !head.erased()
        && (theirs.erased()
            || theirs.sequence() > head.sequence()
            || (theirs.sequence() >= head.deletedTo()
                && !store
                    .database()
                    .read(sql -> SnapshotTie.at(sql, head, theirs.sequence()))
                    .equals(theirs.last())));
  }
}
