package dev.holdfast.faults.cluster;

import dev.holdfast.faults.cluster.node.NodeMain;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * Nodes that each lack one protection, because their SQL is rewritten on its way to the database.
 */
final class BrokenNodes {
  private BrokenNodes() {}

  /** An append moves the head whatever it is. */
  public static final class NoHeadCheck {
    public static void main(String[] arguments) {
      NodeMain.serve(sql ->
          NodeMain.callers().contains("GroupAppend.")
              ? sql.replace("h.seal = n.expected", "n.expected <> ''")
                  .replace("AND seal = ?", "AND ?::bytea IS NOT NULL")
              : sql);
    }
  }

  /** Once it has written, an owner never hears that the head is ahead of it. */
  public static final class NoReadConfirmation {
    public static void main(String[] arguments) {
      AtomicBoolean hasWritten = new AtomicBoolean();
      NodeMain.serve(sql -> {
        hasWritten.compareAndSet(false, NodeMain.callers().contains("GroupAppend."));
        return hasWritten.get() && NodeMain.callers().contains("Inspector.usableHeads ")
            ? sql.replace(
                    "WHERE persistence_id = ANY(?)", "WHERE FALSE AND persistence_id = ANY(?)")
                .replace("u(id) WHERE", "u(id) WHERE FALSE AND")
            : sql;
      });
    }
  }

  /** A repair takes it that its stream is still listed, and that a missing row is still missing. */
  public static final class NoCompareAndSet {
    public static void main(String[] arguments) {
      NodeMain.serve(sql -> {
        if (sql.endsWith("FOR UPDATE")
            && NodeMain.callers().contains("QuarantineTable.lock Repairer.apply ")) {
          return "SELECT ?::text, TRUE, '', 0, 0, NULL::bigint, NULL::bytea";
        }
        // A damaged row that is present is still compared, so that its first repair goes
        // through.
        return sql.contains("event_journal") && NodeMain.callers().contains("Fix.stillApplies ")
            ? sql + " AND e.persistence_id <> 'session:clerk/lost'"
            : sql;
      });
    }
  }
}
