package dev.holdfast.session.internal.turn;

import dev.holdfast.session.Call;
import dev.holdfast.session.Limit;
import dev.holdfast.session.internal.limit.Ticket;
import dev.holdfast.session.internal.limit.Tickets;
import dev.holdfast.session.internal.record.Entry;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;

/** The places that one attempt has under its call's limits. */
final class Places {
  /** A longer wait suspends the turn, which then holds no thread or slot. */
  private static final long PATIENCE_NANOS = TimeUnit.MILLISECONDS.toNanos(50);

  static final Places NONE = new Places(List.of());

  private final List<Ticket> tickets;

  private Places(List<Ticket> tickets) {
    this.tickets = tickets;
  }

  /**
   * Returns once the attempt has its places, or with none once it is {@code cancelled}. Or else
   * suspends the line.
   */
  static Places take(Scope scope, String position, Call<?> call, BooleanSupplier cancelled) {
    if (call.limits().isEmpty()) {
      return NONE;
    }
    Execution execution = scope.execution;
    Tickets tickets = execution.outside.tickets();
    for (Limit limit : call.limits()) {
      Ticket ticket = tickets.of(position, limit);
      BooleanSupplier over = () -> ticket.isGranted() || cancelled.getAsBoolean();
      if (!over.getAsBoolean()
          && !execution.pauses.await(over, () -> Long.MAX_VALUE, PATIENCE_NANOS)) {
        throw scope.suspend(new Entry.Held(position, call.name(), limit.key()));
      }
      if (cancelled.getAsBoolean()) {
        tickets.take(position).forEach(Ticket::close);
        return NONE;
      }
    }
    Places places = new Places(tickets.take(position));
    if (!execution.outside.allowsNewCalls()) {
      places.giveBack();
      throw execution.halt(new Ending.Stopped());
    }
    return places;
  }

  /** The places are held for as long as {@code work} really runs, even past its timeout. */
  <T> T use(Callable<T> work) throws Exception {
    try {
      tickets.forEach(Ticket::begin);
      return work.call();
    } finally {
      giveBack();
    }
  }

  void giveBack() {
    tickets.forEach(Ticket::close);
  }
}
