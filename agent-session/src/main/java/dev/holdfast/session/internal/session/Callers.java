package dev.holdfast.session.internal.session;

import dev.holdfast.session.Failure;
import dev.holdfast.session.SessionId;
import dev.holdfast.session.internal.fold.SessionState;
import dev.holdfast.session.internal.record.Entry;
import dev.holdfast.session.internal.record.RecordCodec;
import dev.holdfast.session.internal.wire.Answer;
import dev.holdfast.session.internal.wire.Command;
import dev.holdfast.session.internal.wire.Request;
import dev.holdfast.session.internal.wire.Request.Caller;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The callers that a session has yet to answer. They send again every few seconds, or are
 * forgotten.
 */
final class Callers {
  static final Duration SILENCE_LIMIT = Duration.ofSeconds(20);

  /** More requests than this wait for the next record. */
  private static final long MAX_RECORD_BYTES = 16 << 20;

  /** Where an ask stands. */
  enum Standing {
    /** It does not wait for a turn, or is not known to. */
    APART,
    /** The store is being searched for its id, or for a circle. Later asks stay behind it. */
    LOOKING_UP,
    /** It is known to have no outcome, and waits here for its turn. */
    WAITING,
    /** The records have it, in the queue or in a turn, or are about to. */
    STORED
  }

  private static final class Waiting {
    final Command command;
    long heard;
    Standing standing = Standing.APART;

    /** Why its request must fail, once it is stored. */
    @Nullable Failure doom;

    /** Its message has yet to be handled, so a copy of it would only fill the stash. */
    boolean stashed;

    Waiting(Command command) {
      this.command = command;
    }
  }

  private final Host host;
  private final SessionId id;
  private final Map<Caller, Waiting> callers = new LinkedHashMap<>(2);
  private final ProgressLog progress;

  Callers(Host host, SessionId id, ProgressLog progress) {
    this.host = host;
    this.id = id;
    this.progress = progress;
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
    }
    if (request.command() instanceof Command.Watch watch) {
      progress.watch(caller, watch.after());
    }
    boolean first = !waiting.stashed && waiting.standing != Standing.LOOKING_UP;
    waiting.heard = host.scheduling().nanos();
    waiting.stashed |= first;
    return first;
  }

  /**
   * Watchers have room of their own, so that an audience cannot stop a session. So have operators,
   * who can unblock it.
   */
  private boolean refuseIfFull(Request request) {
    int limit = host.settings().maxQueuedPerSession();
    boolean load = Command.isLoad(request.command());
    boolean watch = request.command() instanceof Command.Watch;
    int watchers = progress.watcherCount();
    if ((watch ? watchers : callers.size() - watchers) < (load ? limit : 2 * limit)) {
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
                    + (watch ? " watchers" : " callers waiting")
                    + ", the most that holdfast.sessions.max-queued-per-session allows")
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
    callers.remove(caller);
    progress.forget(caller);
  }

  void answer(Caller caller, Answer answer) {
    host.answers().accept(caller, answer);
    forget(caller);
  }

  void set(Caller caller, Standing standing) {
    Waiting waiting = callers.get(caller);
    if (waiting != null) {
      waiting.standing = standing;
    }
  }

  void doom(Caller caller, Failure why) {
    Waiting waiting = callers.get(caller);
    if (waiting != null) {
      waiting.doom = why;
    }
  }

  /** The records have these requests, or are about to. */
  void stored(Set<String> requestIds) {
    for (Waiting waiting : callers.values()) {
      if (waiting.standing == Standing.WAITING
          && requestIds.contains(((Command.Ask) waiting.command).requestId())) {
        waiting.standing = Standing.STORED;
      }
    }
  }

  /** The ask that has waited longest here for its turn. */
  Optional<Command.Ask> nextAsk() {
    return unstored().findFirst().map(waiting -> (Command.Ask) waiting.command);
  }

  /** The asks that are not stored, in their order. */
  private Stream<Waiting> unstored() {
    return callers.values().stream()
        .takeWhile(waiting -> waiting.standing != Standing.LOOKING_UP)
        .filter(waiting -> waiting.standing == Standing.WAITING);
  }

  /** The asks that wait here, but for that of {@code caller}. */
  List<Command.Ask> waitingBeside(Caller caller) {
    return callers.entrySet().stream()
        .filter(entry ->
            entry.getValue().standing == Standing.WAITING && !entry.getKey().equals(caller))
        .map(entry -> (Command.Ask) entry.getValue().command)
        .toList();
  }

  /**
   * The entries that queue each request whose caller waits for just that, and those before it, so
   * that order is kept. A turn that awaits a request gets them all.
   */
  List<Entry> toQueue(SessionState state) {
    List<Waiting> asks = unstored().toList();
    int count = asks.size();
    if (count > 0 && (state.open() == null || !state.open().awaitsRequest())) {
      while (count > 0 && !((Command.Ask) asks.get(count - 1).command).untilStored()) {
        count--;
      }
    }
    List<Entry> entries = new ArrayList<>();
    Set<String> ids = new HashSet<>();
    long bytes = 0;
    for (Waiting waiting : asks.subList(0, count)) {
      Command.Ask ask = (Command.Ask) waiting.command;
      if (bytes < MAX_RECORD_BYTES && ids.add(ask.requestId())) {
        bytes += ask.request().size();
        entries.add(
            new Entry.Queued(
                ask.requestId(),
                ask.request(),
                host.clock().millis(),
                ask.origin(),
                ask.context()));
        if (waiting.doom != null) {
          entries.add(
              new Entry.Withdrawn(
                  "circle:" + ask.requestId(), ask.requestId(), RecordCodec.write(waiting.doom)));
        }
      }
    }
    return entries;
  }

  /** Answers each ask with no outcome yet for which {@code answers} has something to say. */
  void answerAsks(Function<Command.Ask, Optional<Answer>> answers) {
    for (Map.Entry<Caller, Waiting> entry : List.copyOf(callers.entrySet())) {
      if (entry.getValue().standing == Standing.WAITING
          || entry.getValue().standing == Standing.STORED) {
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
    new LinkedHashMap<>(callers)
        .forEach((caller, waiting) ->
            answer(
                caller,
                passing && waiting.command instanceof Command.Watch
                    ? new Answer.Retry("quarantined")
                    : answer));
  }

  void forgetSilentCallers() {
    long now = host.scheduling().nanos();
    callers.entrySet().stream()
        .filter(entry -> now - entry.getValue().heard > SILENCE_LIMIT.toNanos())
        .map(Map.Entry::getKey)
        .toList()
        .forEach(this::forget);
  }

  boolean isEmpty() {
    return callers.isEmpty();
  }
}
