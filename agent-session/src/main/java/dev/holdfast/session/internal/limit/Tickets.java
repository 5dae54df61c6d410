package dev.holdfast.session.internal.limit;

import dev.holdfast.session.Limit;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * The tickets of a session's calls that have not begun, by position. They outlast a run, so a call
 * keeps its place in the line while its turn is suspended.
 */
public final class Tickets {
  private final Ticket.Source source;
  private final Runnable granted;
  private final Map<String, Map<Limit, Ticket>> byPosition = new HashMap<>(0);
  private boolean closed;

  public Tickets(Ticket.Source source, Runnable granted) {
    this.source = source;
    this.granted = granted;
  }

  /** The call's ticket, which is requested if it has none. */
  public synchronized Ticket of(String position, Limit limit) {
    Ticket ticket =
        byPosition
            .computeIfAbsent(position, first -> new HashMap<>(2))
            .computeIfAbsent(limit, wanted -> source.request(wanted, granted));
    if (closed) {
      keepOnly(List.of());
    }
    return ticket;
  }

  /** The call's tickets, which the caller must now close. */
  public synchronized List<Ticket> take(String position) {
    Map<Limit, Ticket> tickets = byPosition.remove(position);
    return tickets == null ? List.of() : List.copyOf(tickets.values());
  }

  /** Whether the call stands in a line, so that running it again would get no further. */
  public synchronized boolean isWaiting(String position) {
    return !byPosition.getOrDefault(position, Map.of()).values().stream()
        .allMatch(Ticket::isGranted);
  }

  public synchronized boolean isEmpty() {
    return byPosition.isEmpty();
  }

  public synchronized void keepOnly(Collection<String> positions) {
    for (String position : List.copyOf(byPosition.keySet())) {
      if (!positions.contains(position)) {
        take(position).forEach(Ticket::close);
      }
    }
  }

  /** A run that outlives its actor gets no more places. */
  public synchronized void close() {
    closed = true;
    keepOnly(List.of());
  }
}
