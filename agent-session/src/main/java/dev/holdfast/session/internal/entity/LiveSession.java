package dev.holdfast.session.internal.entity;

import static java.util.Objects.requireNonNull;

import dev.holdfast.persistence.StreamStatus;
import dev.holdfast.session.Progress;
import dev.holdfast.session.SessionId;
import dev.holdfast.session.SessionStatus;
import dev.holdfast.session.internal.effect.Attempts;
import dev.holdfast.session.internal.effect.Losses;
import dev.holdfast.session.internal.fold.Fold;
import dev.holdfast.session.internal.fold.OpenTurn;
import dev.holdfast.session.internal.fold.SessionState;
import dev.holdfast.session.internal.json.Mappers;
import dev.holdfast.session.internal.record.Entry;
import dev.holdfast.session.internal.snapshot.Checkpoints;
import dev.holdfast.session.internal.turn.Cancellation;
import dev.holdfast.session.internal.turn.Ending;
import dev.holdfast.session.internal.wire.Answer;
import dev.holdfast.session.internal.wire.Answer.Refusal;
import dev.holdfast.session.internal.wire.Command;
import dev.holdfast.session.internal.wire.Message;
import dev.holdfast.session.internal.wire.Refusals;
import dev.holdfast.session.internal.wire.Request;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.pekko.actor.typed.ActorRef;
import org.jspecify.annotations.Nullable;

/** What a session in memory does with each message. Confined to its actor. */
final class LiveSession {
  /** How long a step has to heed its interrupt. */
  private static final Duration INTERRUPT_GRACE = Duration.ofSeconds(1);

  /** See whether anything is to be done. */
  record Tick() implements Message {}

  /** Something went wrong outside a message's handling. */
  record Trouble(Throwable cause) implements Message {}

  /** The head now says that the session has diverged, so its callers may hear it. */
  private record Halted(Refusal why) implements Message {}

  /** The grace of this run's interrupted steps is over. */
  private record Overdue(LiveTurn turn) implements Message {}

  static final Tick TICK = new Tick();

  private final Host host;
  private final SessionId id;
  private final Inbox inbox;
  private final ActorRef<Message> self;
  private final BiConsumer<Message, Duration> remind;
  private final Runnable passivate;
  private final Requests requests;
  private final Upkeep upkeep;
  private final Alerts alerts;
  private final OwnerCheck ownerCheck;
  private final DerivedValues derived;
  private Attempts attempts;
  private @Nullable LiveTurn running;

  /** This node's code diverged when it last ran. */
  private boolean diverged;

  private boolean retryDiverged;

  /** The record may name this process as the owner of the turn. */
  private boolean owned;

  private boolean stopping;

  /** The head tells of a loss only until the next record, which must therefore begin with these. */
  private List<Entry> unrecordedLoss = List.of();

  private Answer farewell = new Answer.Retry("the session was moving or restarting");

  /** {@code remind} sends a message after a time, in place of any equal one that is waiting. */
  LiveSession(
      Host host,
      SessionId id,
      Inbox inbox,
      ActorRef<Message> self,
      BiConsumer<Message, Duration> remind,
      Runnable passivate) {
    this.host = host;
    this.id = id;
    this.inbox = inbox;
    this.self = self;
    this.remind = remind;
    this.passivate = passivate;
    this.requests = new Requests(host, id, inbox, self);
    this.upkeep = new Upkeep(host, id);
    this.alerts = new Alerts(host, id);
    this.ownerCheck = new OwnerCheck(host, id, self);
    this.derived =
        new DerivedValues(flip -> host.reportFlip(id, flip, null, "its declared source"));
    Host.Kept kept = host.takeKept(id);
    this.attempts = kept.attempts();
    this.owned = kept.owned();
  }

  Checkpoints checkpoints() {
    return upkeep.checkpoints();
  }

  void recovered(SessionState state) {
    owned = isOwn(state);
    // The recovery has just read the head, so this does not wait.
    unrecordedLoss =
        Losses.plan(
            id,
            state,
            host.plugin().knownStatus(id.streamId()).toCompletableFuture().join().lostEvents());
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
    if (running != null || owned || !attempts.isEmpty()) {
      host.keep(id, attempts, owned);
    }
    inbox.answerAll(farewell);
  }

  Next receive(SessionState state, Message message) {
    if (message instanceof LiveTurn.Commit commit) {
      return commit.turn().equals(running) ? commitForRun(state, commit.entries()) : Next.WAIT;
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
    } else if (message instanceof OwnerCheck.Result checked) {
      return ownerChecked(state, checked);
    } else if (message instanceof Overdue overdue) {
      if (overdue.turn().equals(running) && !overdue.turn().leaveBehind()) {
        remind.accept(overdue, INTERRUPT_GRACE);
      }
    } else if (message instanceof Upkeep.SnapshotFailed failed) {
      checkpoints().forgetBase();
      return Mappers.flipIn(failed.cause()).map(this::stop).orElse(Next.WAIT);
    } else if (message instanceof Halted halted) {
      if (diverged) {
        requests.halted(halted.why());
      }
    } else if (message instanceof Trouble trouble) {
      return stop(trouble.cause());
    } else if (message instanceof SessionEntity.Stop) {
      stopping = true;
      if (running != null) {
        running.stop();
        remind.accept(new Overdue(running), INTERRUPT_GRACE);
      }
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
    OpenTurn open = state.open();
    if (running != null
        && open == null
        && (command instanceof Command.Cancel
            || command instanceof Command.Fork
            || command instanceof Command.Resume)) {
      // These must see the turn that has just begun.
      running.writeStart();
      requests.confirmHead(request);
    } else if (command instanceof Command.Action action) {
      return act(state, request, Actions.decide(id, state, action));
    } else if (command instanceof Command.Release release) {
      boolean stands =
          open != null
              && running == null
              && !isOwn(state)
              && Objects.equals(open.runs().owner(), release.owner());
      return act(
          state, request, stands ? Actions.Decision.record(Releases.CLEAN) : Actions.Decision.DONE);
    } else if (command instanceof Command.Ask) {
      if (open == null || !refuseIfHalted(state)) {
        retryDiverged = true;
        return advance(state);
      }
    } else {
      requests.read(state, request, derived);
    }
    return Next.WAIT;
  }

  private Next act(SessionState state, Request request, Actions.Decision decision) {
    if (decision.entries().isEmpty()) {
      inbox.answer(request.caller(), decision.answer());
      return Next.WAIT;
    }
    return commit(
        state,
        decision.entries(),
        after -> {
          if (decision.entries().get(0) instanceof Entry.Cancelled cancelled && running != null) {
            running.cancel(cancelled);
            remind.accept(new Overdue(running), INTERRUPT_GRACE);
          }
          inbox.answer(request.caller(), decision.answer());
          retryDiverged = true;
          self.tell(TICK);
        });
  }

  /** Tells the callers if no turn can go on until a person acts, or until a long pause is over. */
  private boolean refuseIfHalted(SessionState state) {
    OpenTurn open = requireNonNull(state.open());
    SessionStatus status = state.status();
    boolean stuck =
        status == SessionStatus.STUCK
            && host.clock().millis() < requireNonNull(open.runs().retryAt());
    if (stuck || status == SessionStatus.IN_DOUBT) {
      requests.halted(stuck ? Refusals.stuck(id, open) : Refusals.parked(id, open));
    }
    return stuck || status == SessionStatus.IN_DOUBT;
  }

  /** Ends waits that are over, resumes the unfinished turn, or starts the next. */
  private Next advance(SessionState state) {
    if (stopping) {
      return running != null
          ? Next.WAIT
          : isOwn(state) ? commitThenTick(state, List.of(Releases.CLEAN)) : Next.STOP;
    }
    if (!unrecordedLoss.isEmpty()) {
      return commitThenTick(state, List.of());
    }
    long now = host.clock().millis();
    boolean hosted = host.agent(id).isPresent();
    if (running == null && state.open() == null) {
      Optional<Command.Ask> next = hosted ? inbox.nextAsk() : Optional.empty();
      if (next.isPresent()) {
        Entry started =
            new Entry.TurnStarted(
                state.turns() + 1,
                next.get().requestId(),
                next.get().request(),
                now,
                host.owners().self());
        LiveTurn turn = run(Fold.apply(state, List.of(started)), started);
        if (next.get().untilStarted()) {
          turn.writeStart();
        }
        return Next.WAIT;
      }
    } else if (running == null) {
      Plan plan = Plan.of(state, host.owners().self(), hosted && (!diverged || retryDiverged), now);
      if (plan instanceof Plan.Commit commit) {
        return commitThenTick(state, commit.entries());
      } else if (plan instanceof Plan.Run run) {
        run(state, run.claim());
      } else if (plan instanceof Plan.CheckOwner check && hosted) {
        ownerCheck.begin(check.owner());
        return Next.WAIT;
      }
    }
    return rest(state, now);
  }

  private Next rest(SessionState state, long now) {
    if (running == null && inbox.isEmpty() && upkeep.untilPassivation(state).isNegative()) {
      passivate.run();
    } else {
      remind.accept(TICK, upkeep.untilNextTick(state, now, running != null, !inbox.isEmpty()));
    }
    return Next.WAIT;
  }

  private Next ownerChecked(SessionState state, OwnerCheck.Result checked) {
    ownerCheck.ended();
    OpenTurn open = state.open();
    long now = host.clock().millis();
    if (checked.sequence() > state.sequence()) {
      return Next.STOP;
    }
    if (stopping || open == null || !Objects.equals(open.runs().owner(), checked.owner())) {
      return advance(state);
    }
    return checked.dead()
        ? commitThenTick(state, List.of(Releases.died(id, open, now)))
        : rest(state, now);
  }

  private LiveTurn run(SessionState state, @Nullable Entry opening) {
    LiveTurn turn =
        new LiveTurn(
            host,
            id,
            self,
            state,
            host.agent(id).orElseThrow(),
            opening,
            attempts,
            derived,
            inbox::watchers);
    retryDiverged = false;
    running = turn;
    turn.start();
    return turn;
  }

  private boolean isOwn(SessionState state) {
    return state.open() != null
        && Objects.equals(state.open().runs().owner(), host.owners().self());
  }

  private Next commitThenTick(SessionState state, List<Entry> entries) {
    return commit(state, entries, after -> self.tell(TICK));
  }

  private Next commit(SessionState state, List<Entry> wanted, Consumer<SessionState> whenDurable) {
    List<Entry> entries =
        unrecordedLoss.isEmpty()
            ? wanted
            : Stream.concat(unrecordedLoss.stream(), wanted.stream()).toList();
    unrecordedLoss = List.of();
    // Should the answer to this commit be lost, the record may name this process all the same.
    owned |=
        entries.stream()
            .anyMatch(
                entry -> entry instanceof Entry.TurnStarted || entry instanceof Entry.Claimed);
    Entry last = entries.get(entries.size() - 1);
    return new Next.Commit(
        entries,
        after -> {
          owned = isOwn(after);
          whenDurable.accept(after);
          OpenTurn turn = state.open() != null ? state.open() : after.open();
          if (turn != null) {
            alerts.committed(turn, entries, after);
          }
          if (last instanceof Entry.TurnEnded ended) {
            attempts = new Attempts();
            diverged = false;
            requests.ended(requireNonNull(turn).started(), ended);
            upkeep.turnEnded(after, self::tell);
          } else if (last instanceof Entry.Suspended || last instanceof Entry.Released) {
            refuseIfHalted(after);
          }
        });
  }

  private Next commitForRun(SessionState state, List<Entry> entries) {
    LiveTurn turn = requireNonNull(running);
    Entry last = entries.get(entries.size() - 1);
    return commit(
        state,
        entries,
        after -> {
          diverged = false;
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
            running = null;
            attempts = attempts.overdueOnly();
            self.tell(TICK);
          }
        });
  }

  private Next abandoned(SessionState state, Ending ending) {
    if (ending instanceof Ending.Flipped flipped) {
      return stop(flipped.flip());
    }
    running = null;
    OpenTurn open = requireNonNull(state.open());
    if (ending instanceof Ending.Errored errored) {
      return commitThenTick(
          state, List.of(Releases.stalled(id, open, errored.failure(), host.clock().millis())));
    }
    if (!(ending instanceof Ending.Diverged divergence) || stopping) {
      return advance(state);
    }
    if (open.cancelled() != null) {
      return commitThenTick(state, List.of(Cancellation.withoutCode(state, "it had diverged")));
    }
    diverged = true;
    retryDiverged = false;
    Halted halted = new Halted(Refusals.diverged(divergence.divergence()));
    if (isOwn(state)) {
      return commit(
          state,
          List.of(Releases.diverged(host.clock().millis())),
          after -> {
            alerts.diverged(divergence.divergence());
            self.tell(halted);
          });
    }
    StreamStatus status =
        new StreamStatus(
            SessionStatus.DIVERGED.label(), host.clock().instant().plus(Releases.DIVERGED_PAUSE));
    host.plugin()
        .withStore(store -> store.setStatus(id.streamId(), state.sequence(), status))
        .whenComplete((set, failure) -> self.tell(halted));
    return Next.WAIT;
  }
}
