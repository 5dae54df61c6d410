package dev.holdfast.session.internal.session;

import dev.holdfast.session.Progress;
import dev.holdfast.session.SessionId;
import dev.holdfast.session.internal.record.Entry;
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
  static final Duration SILENCE_LIMIT = Duration.ofSeconds(20);

  /** Where an ask stands. */
  enum Standing {
    /** It does not wait for a turn, or is not known to. */
    APART,
    /** Its id is being looked up among the old ones. Later asks stay behind it. */
    LOOKING_UP,
    /** It is known not to have ended, and waits for its turn. */
    QUEUED
  }

  private static final class Waiting {
    final Command command;
    long heard;
    Standing standing = Standing.APART;

    /** Its message has yet to be handled, so a copy of it would only fill the stash. */
    boolean stashed;

    Waiting(Command command) {
      this.command = command;
    }
  }

  private final Host host;
  private final SessionId id;
  private final Map<Caller, Waiting> callers = new LinkedHashMap<>(2);
  private volatile List<Caller> watchers = List.of();

  Inbox(Host host, SessionId id) {
    this.host = host;
    this.id = id;
  }

  /**
   * False if the request has been dealt with, or if an earlier copy is still on its way to the
   * session.
   */
  boolean admit(Request request) {
    Caller caller = request.caller();
    if (request.command() instanceof Command.Abandon) {
      forget(caller);
      return false;
    }
    Waiting waiting = callers.get(caller);
    if (waiting == null) {
      if (refuseIfFull(request)) {
        return false;
      }
      waiting = new Waiting(request.command());
      callers.put(caller, waiting);
      if (request.command() instanceof Command.Watch) {
        listWatchers();
      }
    }
    boolean first = !waiting.stashed;
    waiting.heard = host.scheduling().nanos();
    waiting.stashed = true;
    return first;
  }

  /** Operators have room of their own, since they can unblock the session. */
  private boolean refuseIfFull(Request request) {
    int limit = host.settings().maxQueuedPerSession();
    boolean load = Command.isLoad(request.command());
    if (callers.size() < (load ? limit : 2 * limit)) {
      return false;
    }
    answer(
        request.caller(),
        load
            ? Answer.Refusal.of(
                Answer.Refusal.Kind.OVERLOADED,
                "Session "
                    + id
                    + " has "
                    + limit
                    + " callers waiting, the most that holdfast.sessions.max-queued-per-session allows")
            : new Answer.Retry("many actions are ahead of it"));
    return true;
  }

  void delivered(Caller caller) {
    Waiting waiting = callers.get(caller);
    if (waiting != null) {
      waiting.stashed = false;
    }
  }

  private void forget(Caller caller) {
    Waiting gone = callers.remove(caller);
    if (gone != null && gone.command instanceof Command.Watch) {
      listWatchers();
    }
  }

  boolean isWaiting(Caller caller) {
    return callers.containsKey(caller);
  }

  void answer(Caller caller, Answer answer) {
    host.answers().accept(caller, answer);
    callers.remove(caller);
  }

  void set(Caller caller, Standing standing) {
    Waiting waiting = callers.get(caller);
    if (waiting != null) {
      waiting.standing = standing;
    }
  }

  /** The ask that has waited longest for its turn. */
  Optional<Command.Ask> nextAsk() {
    for (Waiting waiting : callers.values()) {
      if (waiting.standing != Standing.APART) {
        return waiting.standing == Standing.QUEUED
            ? Optional.of((Command.Ask) waiting.command)
            : Optional.empty();
      }
    }
    return Optional.empty();
  }

  /** Answers each queued ask for which {@code answers} has something to say. */
  void answerAsks(Function<Command.Ask, Optional<Answer>> answers) {
    for (Map.Entry<Caller, Waiting> entry : List.copyOf(callers.entrySet())) {
      if (entry.getValue().standing == Standing.QUEUED) {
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
            host.answers()
                .accept(
                    caller,
                    passing && waiting.command instanceof Command.Watch
                        ? new Answer.Retry("quarantined")
                        : answer));
    callers.clear();
  }

  void forgetSilentCallers() {
    long now = host.scheduling().nanos();
    if (callers.values().removeIf(waiting -> now - waiting.heard > SILENCE_LIMIT.toNanos())) {
      listWatchers();
    }
  }

  boolean isEmpty() {
    return callers.isEmpty();
  }

  /** Safe from any thread. */
  void tellWatchers(Entry.TurnStarted turn, Progress.Kind kind, String text) {
    for (Caller watcher : watchers) {
      host.answers()
          .accept(
              watcher,
              new Answer.Progressed(new Progress(turn.turn(), turn.requestId(), kind, text)));
    }
  }

  private void listWatchers() {
    watchers =
        callers.entrySet().stream()
            .filter(entry -> entry.getValue().command instanceof Command.Watch)
            .map(Map.Entry::getKey)
            .toList();
  }
}
