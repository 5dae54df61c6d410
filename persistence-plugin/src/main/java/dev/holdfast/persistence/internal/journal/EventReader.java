package dev.holdfast.persistence.internal.journal;

import dev.holdfast.guard.seal.Link;
import dev.holdfast.persistence.StoreUnavailableException;
import dev.holdfast.persistence.internal.audit.Inspector;
import dev.holdfast.persistence.internal.chain.ChainWalk;
import dev.holdfast.persistence.internal.ledger.EventRow;
import dev.holdfast.persistence.internal.ledger.EventTable;
import dev.holdfast.persistence.internal.ledger.Head;
import dev.holdfast.persistence.internal.ledger.Ledger;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BiConsumer;
import java.util.function.Consumer;

/** Reads verified events. */
public final class EventReader {
  private static final int MAX_ATTEMPTS = 3;

  private final Ledger ledger;
  private final Inspector inspector;

  public EventReader(Ledger ledger, Inspector inspector) {
    this.ledger = ledger;
    this.inspector = inspector;
  }

  /** Hands over at most {@code max} events, from {@code from} to {@code to}. */
  public void read(Head head, long from, long to, long max, Consumer<EventRow> visitor) {
    read(head, from, to, max, visitor, Runnable::run);
  }

  /** The same, while {@code fetcher} fetches the next page. */
  void read(Head head, long from, long to, long max, Consumer<EventRow> visitor, Executor fetcher) {
    Progress progress = new Progress(from, max, visitor);
    Head current = head;
    for (int attempt = 1; ; attempt++) {
      ChainWalk walk =
          new ChainWalk(current, progress.next, to, progress.wanted, ledger.sealer(), progress);
      try {
        // No connection is held while the visitor runs, since that may be slow.
        walk.finish(ledger.database()::read, fetcher);
        return;
      } catch (ChainWalk.Mismatch e) {
        // If the audit finds nothing, a delete or a repair ran between the head's read and the
        // rows'.
        inspector.refuseIfDamaged(head.streamId(), null);
        current = inspector.usableHead(head.streamId());
        if (attempt == MAX_ATTEMPTS
            || (progress.next > from && current.deletedTo() >= progress.next)) {
          throw new StoreUnavailableException(
              "Stream " + head.streamId() + " changed while it was being read. Read it again.");
        }
      }
    }
  }

  /** Hands over each row that verifies alone, and whether it follows the one before. */
  public void salvage(String streamId, BiConsumer<EventRow, Boolean> visitor) {
    AtomicReference<Link> reached =
        new AtomicReference<>(ledger.intactHead(streamId).map(Head::deleted).orElse(Link.ORIGIN));
    ledger
        .database()
        .read(sql -> {
          EventTable.each(
              sql,
              EventTable.all(streamId),
              row -> {
                if (ledger.verifies(row)) {
                  visitor.accept(row, row.previous().equals(reached.getAndSet(row.link())));
                }
              });
          return true;
        });
  }

  /** Remembers what was handed over, so that another attempt does not repeat it. */
  private static final class Progress implements Consumer<EventRow> {
    private final Consumer<EventRow> visitor;
    private long next;
    private long wanted;

    Progress(long from, long max, Consumer<EventRow> visitor) {
      this.next = from;
      this.wanted = max;
      this.visitor = visitor;
    }

    @Override
    public void accept(EventRow row) {
      visitor.accept(row);
      next = row.sequence() + 1;
      wanted--;
    }
  }
}
