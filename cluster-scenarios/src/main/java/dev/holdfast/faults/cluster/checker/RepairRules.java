package dev.holdfast.faults.cluster.checker;

import dev.holdfast.faults.cluster.checker.Violation.Property;
import dev.holdfast.faults.cluster.history.History;
import dev.holdfast.faults.cluster.history.Observation.Damaged;
import dev.holdfast.faults.cluster.history.Observation.Receipted;
import dev.holdfast.faults.cluster.history.Observation.Sampled;
import dev.holdfast.faults.cluster.history.Observation.StoredRow;
import dev.holdfast.faults.cluster.history.Observation.StoredSession;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;

/**
 * Holds one session's damage against its receipts and rows. A run damages a session at most once.
 */
final class RepairRules {
  private RepairRules() {}

  static void check(History history, StoredSession session, Consumer<Violation> found) {
    String name = session.session();
    List<Damaged> damages =
        history.all(Damaged.class).stream()
            .filter(damage -> damage.session().equals(name))
            .toList();
    List<Receipted> receipts =
        history.all(Receipted.class).stream()
            .filter(receipt -> receipt.session().equals(name))
            .toList();
    receipts.stream()
        .filter(receipt -> damages.stream().noneMatch(damage -> covers(receipt, damage)))
        .forEach(receipt ->
            found.accept(
                new Violation(Property.REPAIRED_ONCE, "no damage was done for " + receipt)));
    for (Damaged damage : damages) {
      List<Receipted> repairs =
          receipts.stream()
              .filter(receipt -> receipt.repaired() && covers(receipt, damage))
              .toList();
      Optional<StoredRow> row =
          history.all(StoredRow.class).stream()
              .filter(stored ->
                  stored.session().equals(name)
                      && stored.sequence() == damage.sequence()
                      && stored.digest().equals(damage.original()))
              .findFirst();
      if (row.isEmpty() || repairs.size() != 1 || session.status().equals("quarantined")) {
        found.accept(
            new Violation(
                Property.REPAIRED_ONCE,
                damage
                    + " ended "
                    + session.status()
                    + (row.isEmpty() ? ", not restored, " : ", restored, ")
                    + "with the receipts "
                    + repairs));
      } else if (row.get().transaction() != repairs.get(0).transaction()) {
        found.accept(
            new Violation(
                Property.ATOMIC_REPAIR,
                row.get() + " and " + repairs.get(0) + " are from two transactions"));
      }
    }
    boolean halted = false;
    for (Sampled sample :
        history.all(Sampled.class).stream().filter(one -> one.session().equals(name)).toList()) {
      if (sample.restored() != (sample.receipts() > 0)
          || (halted && !sample.quarantined() && !sample.restored())) {
        found.accept(new Violation(Property.ATOMIC_REPAIR, "half a repair was visible: " + sample));
      }
      halted = sample.quarantined();
    }
  }

  private static boolean covers(Receipted receipt, Damaged damage) {
    return receipt.first() <= damage.sequence() && damage.sequence() <= receipt.last();
  }
}
