package dev.holdfast.session.internal.entity;

import static java.util.Objects.requireNonNull;

import dev.holdfast.session.internal.wire.Answer;
import dev.holdfast.session.internal.wire.Command;
import dev.holdfast.session.internal.wire.Request;
import dev.holdfast.session.internal.wire.Request.Caller;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;

/**
 * The callers that a session has yet to answer. They send again every few seconds, or are
 * forgotten.
 */
final class Inbox {
  static final Duration PATIENCE = Duration.ofSeconds(20);

  private static final class Waiting {
    final Command command;
    long heard = System.nanoTime();

    /** An ask that is known not to have run, and only waits for its turn. */
    boolean queued;

    /** Its message has yet to be handled, so a copy of it would only fill the stash. */
    boolean stashed;

    Waiting(Command command) {
      this.command = command;
    }
  }

  private final Map<Caller, Waiting> callers = new LinkedHashMap<>(2);
  private volatile List<Caller> watchers = List.of();

  /**
   * False if the session has too many callers already. Operators have room of their own, since they
   * can unblock it.
   */
  boolean admit(Request request, int limit) {
    Waiting known = callers.get(request.caller());
    if (known != null) {
      known.heard = System.nanoTime();
    } else if (callers.size() < (Command.isLoad(request.command()) ? limit : 2 * limit)) {
      callers.put(request.caller(), new Waiting(request.command()));
      if (request.command() instanceof Command.Watch) {
        listWatchers();
      }
    } else {
      return false;
    }
    return true;
  }

  /** False if an earlier copy of this caller's request is still on its way to the session. */
  boolean deliver(Caller caller) {
    Waiting waiting = requireNonNull(callers.get(caller));
    boolean first = !waiting.stashed;
    waiting.stashed = true;
    return first;
  }

  void delivered(Caller caller) {
    Waiting waiting = callers.get(caller);
    if (waiting != null) {
      waiting.stashed = false;
    }
  }

  void forget(Caller caller) {
    Waiting gone = callers.remove(caller);
    if (gone != null && gone.command instanceof Command.Watch) {
      listWatchers();
    }
  }

  boolean isWaiting(Caller caller) {
    return callers.containsKey(caller);
  }

  void answer(Caller caller, Answer answer) {
    caller.answer(answer);
    callers.remove(caller);
  }

  void queue(Caller caller) {
    Waiting waiting = callers.get(caller);
    if (waiting != null) {
      waiting.queued = true;
    }
  }

  /** The ask that has waited longest for its turn. */
  Optional<Command.Ask> nextAsk() {
    return callers.values().stream()
        .filter(waiting -> waiting.queued)
        .map(waiting -> (Command.Ask) waiting.command)
        .findFirst();
  }

  /** Answers each queued ask for which {@code answers} has something to say. */
  void answerAsks(Function<Command.Ask, Optional<Answer>> answers) {
    for (Map.Entry<Caller, Waiting> entry : List.copyOf(callers.entrySet())) {
      if (entry.getValue().queued) {
        answers
            .apply((Command.Ask) entry.getValue().command)
            .ifPresent(answer -> answer(entry.getKey(), answer));
      }
    }
  }

  void answerAll(Answer answer) {
    // A watch outlasts a quarantine, and goes on once the session is back.
    boolean passing =
        answer instanceof Answer.Refusal refusal
            && refusal.kind() == Answer.Refusal.Kind.QUARANTINED;
    callers.forEach(
        (caller, waiting) ->
            caller.answer(
                passing && waiting.command instanceof Command.Watch
                    ? new Answer.Retry("quarantined")
                    : answer));
    callers.clear();
  }

  void forgetSilentCallers() {
    long now = System.nanoTime();
    if (callers.values().removeIf(waiting -> now - waiting.heard > PATIENCE.toNanos())) {
      listWatchers();
    }
  }

  boolean isEmpty() {
    return callers.isEmpty();
  }

  /** Safe from any thread. */
  List<Caller> watchers() {
    return watchers;
  }

  private void listWatchers() {
    watchers =
        callers.entrySet().stream()
            .filter(entry -> entry.getValue().command instanceof Command.Watch)
            .map(Map.Entry::getKey)
            .toList();
  }
}
