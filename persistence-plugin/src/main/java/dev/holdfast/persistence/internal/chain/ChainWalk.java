package dev.holdfast.persistence.internal.chain;

import dev.holdfast.guard.seal.Link;
import dev.holdfast.guard.seal.Sealer;
import dev.holdfast.persistence.concurrent.Futures;
import dev.holdfast.persistence.internal.ledger.EventRow;
import dev.holdfast.persistence.internal.ledger.EventTable;
import dev.holdfast.persistence.internal.ledger.Head;
import dev.holdfast.persistence.internal.sql.Sql;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Follows one stream's rows towards its head. An event is handed over only once the record after
 * it, or the head, has vouched for its hash.
 */
public final class ChainWalk {
  private final Head head;
  private final Sealer sealer;
  private final long first;
  private final long to;
  private final Consumer<EventRow> visitor;
  private long wanted;
  private @Nullable EventRow held;
  private boolean finished;

  /** The rows do not form the chain that the head describes. */
  public static final class Mismatch extends RuntimeException {
    private static final long serialVersionUID = 1;

    public Mismatch() {
      super(null, null, false, false);
    }
  }

  public ChainWalk(
      Head head, long from, long to, long max, Sealer sealer, Consumer<EventRow> visitor) {
    this.head = head;
    this.sealer = sealer;
    this.first = Math.max(from, head.deletedTo() + 1);
    this.to = Math.min(to, head.sequence());
    this.wanted = max;
    this.visitor = visitor;
    this.finished = first > this.to || max <= 0;
  }

  public boolean isFinished() {
    return finished;
  }

  /** Where the next rows come from. */
  public EventTable.Range remaining() {
    return new EventTable.Range(
        head.streamId(), held == null ? first : held.sequence() + 1, head.sequence());
  }

  /** At most how many more rows are needed. */
  public long rowsNeeded() {
    return Math.min(wanted, to - remaining().first() + 1) + 1;
  }

  public void accept(EventRow row) {
    if (!sealer.verifies(row.fields(), row.seal()) || !follows(row.previous())) {
      throw new Mismatch();
    }
    if (held != null) {
      emit(held);
    }
    held = row;
    finished |= row.sequence() > to;
    if (!finished && row.sequence() == head.sequence()) {
      if (!row.link().equals(head.last())) {
        throw new Mismatch();
      }
      emit(row);
      finished = true;
    }
  }

  /** Runs a query on some connection. */
  public interface Rows {
    List<EventRow> fetch(Function<Sql, List<EventRow>> query);
  }

  /** Reads pages until the walk is finished. */
  public void finish(Sql sql) {
    finish(query -> query.apply(sql), Runnable::run);
  }

  /** The same, while {@code fetcher} fetches the next page. */
  public void finish(Rows rows, Executor fetcher) {
    CompletableFuture<List<EventRow>> ahead = null;
    while (!finished) {
      long needed = rowsNeeded();
      List<EventRow> page =
          ahead != null
              ? Futures.join(ahead)
              : rows.fetch(sql -> EventTable.page(sql, remaining(), needed));
      if (page.isEmpty()) {
        throw new Mismatch();
      }
      EventTable.Range rest =
          new EventTable.Range(head.streamId(), page.getLast().sequence() + 1, head.sequence());
      ahead =
          needed > page.size() && rest.first() <= rest.last()
              ? CompletableFuture.supplyAsync(
                  () -> rows.fetch(sql -> EventTable.page(sql, rest, needed - page.size())),
                  fetcher)
              : null;
      for (int i = 0; i < page.size() && !finished; i++) {
        EventRow row = page.get(i);
        accept(
            EventTable.isWhole(row)
                ? row
                : rows.fetch(sql -> List.of(EventTable.whole(sql, row))).get(0));
      }
    }
  }

  private boolean follows(Link previous) {
    if (held != null) {
      return previous.equals(held.link());
    }
    return previous.equals(head.deleted())
        || (previous.sequence() > head.deletedTo() && previous.sequence() < first);
  }

  private void emit(EventRow row) {
    visitor.accept(row);
    finished |= --wanted == 0;
  }
}
