package dev.holdfast.session.internal.session;

import static java.util.Objects.requireNonNull;

import dev.holdfast.session.Failure;
import dev.holdfast.session.SessionException;
import dev.holdfast.session.SessionId;
import dev.holdfast.session.internal.fold.OpenTurn;
import dev.holdfast.session.internal.fold.RecordedCall;
import dev.holdfast.session.internal.fold.SessionState;
import dev.holdfast.session.internal.record.Entry;
import dev.holdfast.session.internal.record.Positions;
import dev.holdfast.session.internal.state.Keys;
import dev.holdfast.session.internal.wire.Command;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Finds out whether a child's request would make sessions wait for one another. A call is durable
 * before its request is sent, so the request that closes a circle always finds all of it.
 */
final class Circles {
  private static final int MAX_SESSIONS = 10_000;

  /** A request that waits at {@code session}, and the way by which it was reached. */
  private record Link(SessionId session, String requestId, @Nullable Link from) {}

  private Circles() {}

  /** Whether a request to a session in this state needs a search. */
  static boolean arePossible(SessionState state, Command.Ask ask) {
    return ask.origin() != null && !blockers(state, ask.requestId()).isEmpty();
  }

  /** The failure of {@code ask} to session {@code id}, if it closes a circle. */
  static Optional<Failure> find(
      SessionId id, Command.Ask ask, Function<SessionId, SessionState> states) {
    Queue<Link> unvisited = new ArrayDeque<>(List.of(new Link(id, ask.requestId(), null)));
    Set<String> seen = new HashSet<>();
    Map<SessionId, SessionState> known = new HashMap<>();
    while (!unvisited.isEmpty() && seen.size() < MAX_SESSIONS) {
      Link link = unvisited.remove();
      for (Entry.Called child :
          blockers(known.computeIfAbsent(link.session, states), link.requestId)) {
        Link next =
            new Link(SessionId.parse(child.name()), requireNonNull(child.key()).asText(), link);
        if (next.requestId.equals(ask.requestId())) {
          return Optional.of(
              new Failure(
                  SessionException.TurnFailed.CIRCLE,
                  "these sessions would wait for one another: " + names(next)));
        }
        if (seen.add(next.requestId)) {
          unvisited.add(next);
        }
      }
    }
    return Optional.empty();
  }

  /** The children that must end before the request can have its outcome. */
  private static List<Entry.Called> blockers(SessionState state, String requestId) {
    OpenTurn open = state.open();
    List<RecordedCall> children = open == null ? List.of() : open.children();
    if (open == null || children.isEmpty() || state.chunk(Keys.request(requestId)) != null) {
      return List.of();
    }
    boolean answered =
        !open.started().requestId().equals(requestId)
            && (open.answersRequests() || state.chunk(Keys.takenRequest(requestId)) != null);
    return children.stream()
        .map(RecordedCall::called)
        .filter(child -> !answered || Positions.isAnswer(child.position()))
        .toList();
  }

  private static String names(Link last) {
    Deque<String> names = new ArrayDeque<>();
    for (Link link = last; link != null; link = link.from) {
      names.push(link.session.toString());
    }
    return String.join(" -> ", names);
  }
}
