package dev.holdfast.session.internal.session;

import static java.util.Objects.requireNonNull;

import dev.holdfast.guard.memory.BitFlipException;
import dev.holdfast.persistence.StreamStatus;
import dev.holdfast.session.Divergence;
import dev.holdfast.session.Progress;
import dev.holdfast.session.SessionId;
import dev.holdfast.session.SessionStatus;
import dev.holdfast.session.internal.effect.Attempts;
import dev.holdfast.session.internal.fold.Fold;
import dev.holdfast.session.internal.fold.OpenTurn;
import dev.holdfast.session.internal.fold.SessionState;
import dev.holdfast.session.internal.json.Mappers;
import dev.holdfast.session.internal.limit.Tickets;
import dev.holdfast.session.internal.record.Entry;
import dev.holdfast.session.internal.snapshot.Checkpoints;
import dev.holdfast.session.internal.wire.Answer;
import dev.holdfast.session.internal.wire.Answer.Refusal;
import dev.holdfast.session.internal.wire.Message;
import dev.holdfast.session.internal.wire.Refusals;
import dev.holdfast.session.internal.wire.Request;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletionStage;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The shell round a {@link SessionMachine}: feeds it, and carries out its orders. Confined to its
 * actor.
 */
public final class LiveSession {
  /** How long a step has to heed its interrupt. */
  private static final Duration INTERRUPT_GRACE = Duration.ofSeconds(1);

  /** The grace of this run's interrupted steps is over. */
  private record Overdue(LiveTurn turn) implements Message {}

  private final Host host;
  private final SessionId id;
  private final SessionActor actor;
  private final Callers callers;
  private final Requests requests;
  private final SnapshotSaver snapshots;
  private final Timekeeper times;
  private final Alerts alerts;
  private final DerivedValues derived;
  private final ProgressLog progress;
  private final Tickets tickets;
  private final MailSender mail;
  private final List<Order.Defer> deferred = new ArrayList<>(0);
  private SessionMachine machine = SessionMachine.recovered(SessionState.EMPTY);
  private Attempts attempts;
  private @Nullable LiveTurn running;

  /** The run has been asked to lend the stream for an {@link Input.Borrowed}. */
  private boolean borrowing;

  /** The record may name this process as the owner of the turn. */
  private boolean owned;

  private boolean erased;
  private Answer farewell = new Answer.Retry("the session was moving or restarting");

  public LiveSession(Host host, SessionId id, SessionActor actor) {
    this.host = host;
    this.id = id;
    this.actor = actor;
    this.progress = host.progressLogs().take(id).orElseGet(() -> new ProgressLog(host.answers()));
    this.tickets = new Tickets(host.limits(), () -> actor.tell(Input.TICK));
    this.mail = new MailSender(host, id, actor);
    this.callers = new Callers(host, id, progress);
    this.requests = new Requests(host, id, callers, actor::tell);
    this.snapshots = new SnapshotSaver(host, id, actor::tell);
    this.times = new Timekeeper(host);
    this.alerts = new Alerts(host, id);
    this.derived =
        new DerivedValues(flip -> host.records().reportFlip(id, flip, null, "its declared source"));
    StoppedSessions.Kept kept = host.stopped().take(id);
    this.attempts = kept.attempts();
    this.owned = kept.owned();
  }

  public Checkpoints checkpoints() {
    return snapshots.checkpoints();
  }

  /** Takes note of a request as it arrives, even during a write. True if it is to be received. */
  public boolean admit(Request request) {
    return callers.admit(request);
  }

  public void recovered(SessionState state) {
    machine = SessionMachine.recovered(state);
    owned = machine.isOwn(host.self());
    whenDone(host.records().lost(id).thenApply(Input.Loaded::new));
  }

  /** The actor is about to stop because of {@code cause}. */
  public void failed(Throwable cause) {
    Mappers.flipIn(cause)
        .ifPresent(
            flip -> host.records().reportFlip(id, flip, times.lastKnownGood(), "the journal"));
    farewell = Refusals.answerTo(id, cause);
    if (running != null) {
      running.close();
    }
  }

  /** Nothing of it may stay in memory. */
  public void erased() {
    erased = true;
  }

  public void stopped() {
    if (running != null) {
      running.close();
    }
    // A run that has just been closed may still begin an attempt, which then finds nothing to
    // commit to.
    if (owned || !attempts.isEmpty()) {
      host.stopped().keep(id, new StoppedSessions.Kept(attempts, owned, host.scheduling().nanos()));
    }
    tickets.close();
    mail.close();
    if (!erased) {
      host.progressLogs().keep(id, progress);
    }
    callers.answerAll(farewell);
  }

  public void receive(Message message) {
    try {
      dispatch(message);
      borrowIfNeeded();
    } catch (BitFlipException flip) {
      feed(new Input.Trouble(flip));
    }
  }

  private void borrowIfNeeded() {
    if (running != null && !borrowing && !unrecorded(running.state()).isEmpty()) {
      borrowing = true;
      running.lend(new Input.Borrowed());
    }
  }

  private List<Entry> unrecorded(SessionState state) {
    return Stream.concat(callers.toQueue(state).stream(), mail.unrecorded(state).stream()).toList();
  }

  private void dispatch(Message message) {
    if (message instanceof Request request) {
      callers.delivered(request.caller());
      times.usedBy(request.command());
      requests.take(request, state(), running != null).ifPresent(this::dispatch);
    } else if (message instanceof Order.Defer(Request request)) {
      // From the start, since its id may have been filed while it waited.
      dispatch(request);
    } else if (message instanceof Requests.Checked checked) {
      requests.checked(checked, state(), running != null).ifPresent(this::dispatch);
    } else if (message instanceof Requests.Ready ready) {
      callers.answer(ready.caller(), ready.answer());
      if (ready.answer() instanceof Refusal refusal && refusal.kind() == Refusal.Kind.ERASED) {
        actor.stop();
      } else {
        dispatch(Input.TICK);
      }
    } else if (message instanceof Input.Confirmed confirmed && running != null) {
      running.lend(confirmed);
    } else if (message instanceof LiveTurn.Lent lent) {
      borrow(lent);
    } else if (message instanceof LiveTurn.Recorded recorded) {
      announce(recorded.before(), recorded.entries(), recorded.after());
    } else if (message instanceof MailSender.Event event) {
      mail.receive(event, state());
      dispatch(Input.TICK);
    } else if (message instanceof Overdue overdue) {
      if (overdue.turn().equals(running) && !overdue.turn().leaveBehind()) {
        actor.remind(overdue, INTERRUPT_GRACE);
      }
    } else if (message instanceof SnapshotSaver.Failed failed) {
      checkpoints().forgetBase();
      Mappers.flipIn(failed.cause()).ifPresent(flip -> feed(new Input.Trouble(flip)));
    } else if (message instanceof Input input) {
      if (input instanceof Input.RunEnded) {
        running = null;
      } else if (input instanceof Input.Loaded) {
        mail.look(state());
        deferred.forEach(actor::tell);
        deferred.clear();
      } else if (input instanceof Input.Tick) {
        Optional.ofNullable(running).ifPresent(LiveTurn::wake);
        callers.forgetSilentCallers();
        times.checkMemoryIfDue(state());
      }
      feed(input);
    }
  }

  private void borrow(LiveTurn.Lent lent) {
    borrowing &= !(lent.input() instanceof Input.Borrowed);
    if (!lent.turn().equals(running)) {
      // From the start, since a request's id may have been filed meanwhile.
      dispatch(
          lent.input() instanceof Input.Confirmed confirmed ? confirmed.request() : Input.TICK);
      return;
    }
    machine = machine.at(lent.state());
    if (feed(lent.input()).stream().noneMatch(Order.Persist.class::isInstance)) {
      lent.turn().takeBack(lent.state());
    }
  }

  private SessionState state() {
    return running == null ? machine.state() : running.state();
  }

  private List<Order> feed(Input input) {

    SessionMachine.Step step =
        machine.next(
            input,
            new SessionMachine.Facts(
                id,
                host.self(),
                host.clock().millis(),
                host.agent(id).isPresent(),
                callers.nextAsk(),
                this::unrecorded,
                tickets::isWaiting));
    machine = step.next();
    step.orders().forEach(this::carryOut);
    return step.orders();
  }

  private void carryOut(Order order) {
    if (order instanceof Order.Persist persist) {
      persist(persist);
    } else if (order instanceof Order.StartRun start) {
      owned = true;
      if (start.opening() instanceof Entry.TurnStarted started) {
        callers.stored(Set.of(started.requestId()));
      }
      running =
          new LiveTurn(
              host,
              id,
              actor::tell,
              start,
              new LiveTurn.Kept(attempts, derived, tickets, progress),
              checkpoints()::touch);
      running.start(start.writeAtOnce());
    } else if (order instanceof Order.CancelRun cancel) {
      interruptRun().cancel(cancel.cancelled());
    } else if (order instanceof Order.StopRun) {
      interruptRun().stop();
    } else if (order instanceof Order.CheckOwner check) {
      checkOwner(check.owner());
    } else if (order instanceof Order.MarkDiverged mark) {
      markDiverged(mark.divergence());
    } else if (order instanceof Order.ReportDivergence report) {
      alerts.diverged(report.divergence());
    } else if (order instanceof Order.Reply reply) {
      callers.answer(reply.caller(), reply.answer());
    } else if (order instanceof Order.Read read) {
      requests.read(machine.state(), read.request(), derived);
    } else if (order instanceof Order.RefuseAsks refuse) {
      callers.answerAsks(ask -> ask.untilStored() ? Optional.empty() : Optional.of(refuse.why()));
    } else if (order instanceof Order.Defer defer) {
      deferred.add(defer);
    } else if (order instanceof Order.Continue) {
      actor.tell(Input.TICK);
    } else if (order instanceof Order.Rest rest) {
      times
          .untilNextTick(
              machine.state(),
              rest.now(),
              running != null,
              !callers.isEmpty() || !tickets.isEmpty() || !mail.isIdle())
          .ifPresentOrElse(wait -> actor.remind(Input.TICK, wait), actor::passivate);
    } else if (order instanceof Order.Stop stop) {
      Optional.ofNullable(stop.cause()).ifPresent(this::failed);
      actor.stop();
    }
  }

  private void persist(Order.Persist order) {
    SessionState before = machine.state();
    SessionState after = Fold.apply(before, order.entries(), checkpoints()::touch);
    // Should the answer to this commit be lost, the record may name this process all the same.
    owned |= machine.at(after).isOwn(host.self());
    actor.persist(
        new SessionRecord(order.entries(), after),
        () -> {
          machine = machine.at(after);
          try {
            announce(before, order.entries(), after);
            order.whenDurable().forEach(this::carryOut);
            feed(new Input.Persisted(order.entries()));
            owned = running != null || machine.isOwn(host.self());
            if (running != null) {
              running.takeBack(after);
            }
          } catch (BitFlipException flip) {
            actor.tell(new Input.Trouble(flip));
          }
        });
  }

  /** Tells all whom a durable record concerns. */
  private void announce(SessionState before, List<Entry> entries, SessionState after) {
    requests.recorded(before, entries, after);
    mail.look(
        running == null || running.state().sequence() < after.sequence() ? after : running.state());
    OpenTurn turn = before.open() != null ? before.open() : after.open();
    if (turn == null) {
      return;
    }
    alerts.committed(turn, entries, after);
    Entry last = entries.getLast();
    if (last instanceof Entry.TurnEnded) {
      attempts = new Attempts();
      progress.add(turn.started(), Progress.Kind.TURN_ENDED, "", "");
      times.used();
      snapshots.turnEnded(after);
    } else if (last instanceof Entry.Suspended) {
      attempts = attempts.overdueOnly();
      progress.add(turn.started(), Progress.Kind.SUSPENDED, "", "");
    }
    if (last instanceof Entry.TurnEnded
        || last instanceof Entry.Released
        || last instanceof Entry.Suspended) {
      tickets.keepOnly(
          last instanceof Entry.Suspended suspended
              ? suspended.held().stream().map(Entry.Held::position).toList()
              : List.of());
    }
  }

  private LiveTurn interruptRun() {
    LiveTurn turn = requireNonNull(running);
    actor.remind(new Overdue(turn), INTERRUPT_GRACE);
    return turn;
  }

  private void checkOwner(long owner) {
    whenDone(
        host.records()
            .liveOwners()
            .thenCompose(live ->
                host.records()
                    .head(id)
                    .thenApply(head ->
                        new Input.OwnerChecked(
                            owner, live.isPresent() && !live.get().contains(owner), head))));
  }

  private void markDiverged(Divergence divergence) {
    long sequence = machine.state().sequence();
    StreamStatus status =
        new StreamStatus(
            SessionStatus.DIVERGED.label(), host.clock().instant().plus(Releases.DIVERGED_PAUSE));
    whenDone(
        host.records()
            .setStatus(id, sequence, status)
            .handle((set, failure) -> new Input.MarkedDiverged(sequence, divergence)));
  }

  private void whenDone(CompletionStage<? extends Input> work) {
    work.whenComplete(
        (input, failure) -> actor.tell(failure == null ? input : new Input.Trouble(failure)));
  }
}
