package dev.holdfast.session.internal.entity;

import static java.util.Objects.requireNonNull;

import dev.holdfast.persistence.StreamStatus;
import dev.holdfast.session.Divergence;
import dev.holdfast.session.Failure;
import dev.holdfast.session.Progress;
import dev.holdfast.session.SessionEvent;
import dev.holdfast.session.SessionId;
import dev.holdfast.session.SessionStatus;
import dev.holdfast.session.internal.effect.Attempts;
import dev.holdfast.session.internal.fold.Fold;
import dev.holdfast.session.internal.fold.OpenTurn;
import dev.holdfast.session.internal.fold.SessionState;
import dev.holdfast.session.internal.fold.Settlement;
import dev.holdfast.session.internal.json.Mappers;
import dev.holdfast.session.internal.record.Entry;
import dev.holdfast.session.internal.record.Result;
import dev.holdfast.session.internal.snapshot.Checkpoints;
import dev.holdfast.session.internal.turn.Ending;
import dev.holdfast.session.internal.turn.Execution;
import dev.holdfast.session.internal.wire.Answer;
import dev.holdfast.session.internal.wire.Answer.Refusal;
import dev.holdfast.session.internal.wire.Command;
import dev.holdfast.session.internal.wire.Message;
import dev.holdfast.session.internal.wire.Refusals;
import dev.holdfast.session.internal.wire.Request;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.pekko.actor.typed.ActorRef;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What a session in memory does with each message. Confined to its actor. */
final class LiveSession {
  private static final Logger LOG = LoggerFactory.getLogger(LiveSession.class);
  private static final Duration DIVERGED_RETRY = Duration.ofSeconds(30);

  /** See whether anything is to be done. */
  record Tick() implements Message {}

  /** Something went wrong outside a message's handling. */
  record Trouble(Throwable cause) implements Message {}

  static final Tick TICK = new Tick();

  private final Host host;
  private final SessionId id;
  private final Inbox inbox;
  private final ActorRef<Message> self;
  private final Consumer<Duration> tickAfter;
  private final Runnable passivate;
  private final Requests requests;
  private final Upkeep upkeep;
  private final DerivedValues derived;
  private Attempts attempts;
  private @Nullable LiveTurn running;
  private @Nullable Divergence divergence;
  private boolean retryDiverged;
  private boolean stopping;
  private Answer farewell = new Answer.Retry("the session was moving or restarting");

  LiveSession(
      Host host,
      SessionId id,
      Inbox inbox,
      ActorRef<Message> self,
      Consumer<Duration> tickAfter,
      Runnable passivate) {
    this.host = host;
    this.id = id;
    this.inbox = inbox;
    this.self = self;
    this.tickAfter = tickAfter;
    this.passivate = passivate;
    this.requests = new Requests(host, id, inbox, self);
    this.upkeep = new Upkeep(host, id);
    this.derived =
        new DerivedValues(flip -> host.reportFlip(id, flip, null, "its declared source"));
    this.attempts = host.takeAttempts(id);
  }

  Checkpoints checkpoints() {
    return upkeep.checkpoints();
  }

  void recovered() {
    self.tell(TICK);
  }

  /** The actor is about to stop because of {@code cause}. */
  void failed(Throwable cause) {
    Mappers.flipIn(cause)
        .ifPresent(flip -> host.reportFlip(id, flip, upkeep.lastKnownGood(), "the journal"));
    farewell = Refusals.answerTo(id, cause);
    if (running != null) {
      running.close();
    }
  }

  void stopped() {
    if (running != null) {
      running.close();
    }
    // A run that has just been closed may still begin an attempt, which then finds nothing to
    // commit to.
    if (running != null || !attempts.isEmpty()) {
      host.keep(id, attempts);
    }
    inbox.answerAll(farewell);
  }

  Next receive(SessionState state, Message message) {
    if (message instanceof LiveTurn.Commit commit) {
      return commit.turn().equals(running) ? commit(state, commit.entries()) : Next.WAIT;
    } else if (message instanceof Request request) {
      inbox.delivered(request.caller());
      return request(state, request);
    } else if (message instanceof Requests.Confirmed confirmed) {
      return confirmed.sequence() > state.sequence()
          ? Next.STOP
          : confirmed(state, confirmed.request());
    } else if (message instanceof Requests.Ready ready) {
      inbox.answer(ready.caller(), ready.answer());
      return ready.answer() instanceof Refusal refusal && refusal.kind() == Refusal.Kind.ERASED
          ? Next.STOP
          : Next.WAIT;
    } else if (message instanceof LiveTurn.Abandoned abandoned) {
      return abandoned.turn().equals(running) ? abandoned(state, abandoned.ending()) : Next.WAIT;
    } else if (message instanceof Upkeep.SnapshotFailed failed) {
      checkpoints().forgetBase();
      return Mappers.flipIn(failed.cause()).map(this::stop).orElse(Next.WAIT);
    } else if (message instanceof Halted halted) {
      if (divergence != null) {
        requests.halted(halted.why());
      }
    } else if (message instanceof Trouble trouble) {
      return stop(trouble.cause());
    } else if (message instanceof SessionEntity.Stop) {
      stopping = true;
      return running == null || running.stop() ? Next.STOP : Next.WAIT;
    }
    inbox.forgetSilentCallers();
    upkeep.checkMemoryIfDue(state);
    return advance(state);
  }

  private Next stop(Throwable cause) {
    failed(cause);
    return Next.STOP;
  }

  private Next request(SessionState state, Request request) {
    Command command = request.command();
    if (command instanceof Command.Wake wake) {
      if (wake.sequence() > state.sequence()) {
        return Next.STOP;
      }
      inbox.answer(request.caller(), new Answer.Done());
      retryDiverged = true;
      return running == null ? advance(state) : Next.WAIT;
    }

    upkeep.usedByClient();
    if (command instanceof Command.Ask ask) {
      if (!requests.take(state, running != null, request, ask) || running != null) {
        return Next.WAIT;
      }
      if (state.open() == null) {
        return advance(state);
      }
    }
    if (!(command instanceof Command.Watch)) {
      requests.confirmHead(request);
    }
    return Next.WAIT;
  }

  private Next confirmed(SessionState state, Request request) {
    Command command = request.command();
    if (running != null
        && state.open() == null
        && (command instanceof Command.Cancel || command instanceof Command.Fork)) {
      // These two must see the turn that has just begun.
      running.writeStart();
      requests.confirmHead(request);
    } else if (command instanceof Command.Action action) {
      Actions.Decision decision = Actions.decide(id, state, action);
      Entry entry = decision.entry();
      if (entry != null) {
        return new Next.Commit(
            List.of(entry),
            after -> {
              inbox.answer(request.caller(), decision.answer());
              if (entry instanceof Entry.Cancelled cancelled && running != null) {
                running.cancel(cancelled);
              }
              retryDiverged = true;
              self.tell(TICK);
            });
      }
      inbox.answer(request.caller(), decision.answer());
    } else if (command instanceof Command.Read) {
      // A flip found here costs the caller a retry; found by the caller's own read, it would be an
      // error.
      state.values().verify();
      inbox.answer(request.caller(), new Answer.StateIs(state.values()));
    } else if (command instanceof Command.Regions) {
      inbox.answer(
          request.caller(),
          new Answer.RegionsAre(Stream.concat(Upkeep.regions(state), derived.regions()).toList()));
    } else if (state.status() == SessionStatus.IN_DOUBT) {
      requests.halted(Refusals.parked(id, requireNonNull(state.open())));
    } else {
      retryDiverged = true;
      return advance(state);
    }
    return Next.WAIT;
  }

  /** Ends waits that are over, resumes the unfinished turn, or starts the next. */
  private Next advance(SessionState state) {
    if (stopping) {
      return running == null ? Next.STOP : Next.WAIT;
    }
    if (running == null) {
      List<Entry> due = Settlement.due(state, host.clock().millis());
      if (!due.isEmpty()) {
        return new Next.Commit(due, after -> self.tell(TICK));
      }
      Optional<Command.Ask> next =
          state.open() == null && host.agent(id).isPresent() ? inbox.nextAsk() : Optional.empty();
      if (next.isPresent()) {
        Entry.TurnStarted started =
            new Entry.TurnStarted(
                state.turns() + 1,
                next.get().requestId(),
                next.get().request(),
                host.clock().millis());
        run(Fold.apply(state, List.of(started)), true);
        if (next.get().untilStarted()) {
          requireNonNull(running).writeStart();
        }
        return Next.WAIT;
      }
      run(state, false);
    }
    if (running == null && inbox.isEmpty() && upkeep.untilPassivation(state).isNegative()) {
      passivate.run();
    } else {
      tickAfter.accept(upkeep.untilNextTick(state, running != null, !inbox.isEmpty()));
    }
    return Next.WAIT;
  }

  private void run(SessionState state, boolean fresh) {
    OpenTurn open = state.open();
    if (open != null && !open.suspended() && (divergence == null || retryDiverged)) {
      host.agent(id)
          .ifPresent(
              agent -> {
                retryDiverged = false;
                running =
                    new LiveTurn(host, id, self, open, fresh, attempts, derived, inbox::watchers);

                running.start(state, agent);
              });
    }
  }

  private Next commit(SessionState state, List<Entry> entries) {
    LiveTurn turn = requireNonNull(running);
    Entry last = entries.get(entries.size() - 1);
    return new Next.Commit(
        entries,
        after -> {
          if (entries.get(0) instanceof Entry.TurnStarted started) {
            turn.tellWatchers(Progress.Kind.TURN_STARTED, "");
            requests.started(started);
          }
          turn.acknowledge();
          if (last instanceof Entry.TurnEnded || last instanceof Entry.Suspended) {
            turn.tellWatchers(
                last instanceof Entry.Suspended
                    ? Progress.Kind.SUSPENDED
                    : Progress.Kind.TURN_ENDED,
                "");
            runEnded(requireNonNull(state.open()), entries, after);
          }
        });
  }

  private void runEnded(OpenTurn turn, List<Entry> entries, SessionState after) {
    running = null;
    divergence = null;
    attempts = new Attempts();
    self.tell(TICK);
    if (entries.get(entries.size() - 1) instanceof Entry.TurnEnded ended) {
      int effects =
          (int)
              turn.calls().values().stream()
                  .filter(call -> call.called().kind() == Entry.Kind.EFFECT)
                  .count();
      host.publish(
          new SessionEvent.TurnEnded(
              id, after.turns(), ended.result().hasFailed(), effects, ended.digest()));
      requests.ended(turn.started(), ended.result());
      upkeep.turnEnded(after, self::tell);
      return;
    }
    SessionStatus status = after.status();
    if (status == SessionStatus.IN_DOUBT || status == SessionStatus.AWAITING_APPROVAL) {
      host.publish(new SessionEvent.NeedsAttention(id, status));
    }
    if (status == SessionStatus.IN_DOUBT) {
      requests.halted(Refusals.parked(id, requireNonNull(after.open())));
    }
  }

  private Next abandoned(SessionState state, Ending ending) {
    if (!(ending instanceof Ending.Diverged diverged) || stopping) {
      return ending instanceof Ending.Flipped flipped ? stop(flipped.flip()) : Next.STOP;
    }
    running = null;
    OpenTurn open = requireNonNull(state.open());
    if (open.cancelled() != null) {
      Failure failure = Execution.cancelled(open.cancelled());
      List<Entry> end =
          List.of(
              new Entry.TurnEnded(
                  Result.failed(
                      new Failure(
                          failure.type(),
                          failure.message() + "; it had diverged, so no compensation ran")),
                  List.of(),
                  state.values().digest()));
      return new Next.Commit(end, after -> runEnded(open, end, after));
    }
    if (divergence == null) {
      LOG.warn("{}", diverged.divergence().toString().replaceAll("\\p{Cc}", "?"));
      host.publish(new SessionEvent.NeedsAttention(id, SessionStatus.DIVERGED));
    }
    divergence = diverged.divergence();
    retryDiverged = false;
    StreamStatus status =
        new StreamStatus(
            SessionStatus.DIVERGED.label(), host.clock().instant().plus(DIVERGED_RETRY));
    Refusal refusal = new Refusal(Refusal.Kind.DIVERGED, "", null, divergence);
    host.plugin()
        .withStore(store -> store.setStatus(id.streamId(), state.sequence(), status))
        .whenComplete((set, failure) -> self.tell(new Halted(refusal)));
    return Next.WAIT;
  }

  /** The head now says that the session has diverged, so its callers may hear it. */
  private record Halted(Refusal why) implements Message {}
}
