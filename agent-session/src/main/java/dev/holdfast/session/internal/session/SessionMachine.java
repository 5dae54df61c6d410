package dev.holdfast.session.internal.session;

import static java.util.Objects.requireNonNull;

import dev.holdfast.session.Divergence;
import dev.holdfast.session.SessionId;
import dev.holdfast.session.SessionStatus;
import dev.holdfast.session.internal.effect.Losses;
import dev.holdfast.session.internal.fold.ChunkQueue;
import dev.holdfast.session.internal.fold.Filing;
import dev.holdfast.session.internal.fold.Fold;
import dev.holdfast.session.internal.fold.OpenTurn;
import dev.holdfast.session.internal.fold.SessionState;
import dev.holdfast.session.internal.fold.Settlement;
import dev.holdfast.session.internal.record.Entry;
import dev.holdfast.session.internal.turn.Cancellation;
import dev.holdfast.session.internal.turn.Ending;
import dev.holdfast.session.internal.wire.Answer;
import dev.holdfast.session.internal.wire.Command;
import dev.holdfast.session.internal.wire.Refusals;
import dev.holdfast.session.internal.wire.Request;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What a session decides, as a pure function from an {@link Input} to its next state and some
 * {@link Order}s.
 *
 * @param state what its records add up to. While a run is writing, it may be behind
 * @param unrecordedLoss the head tells of a loss only until the next record, which must therefore
 *     begin with these
 * @param fileFrom the size of the books at which to look for something to file
 */
record SessionMachine(Phase phase, SessionState state, List<Entry> unrecordedLoss, int fileFrom) {
  private static final Order CONTINUE = new Order.Continue();

  /** What a session in memory is doing. */
  enum Phase {
    /** Its records are folded, and its head's status is being read. */
    LOADING,
    /** No code runs. It has no unfinished turn, or one that cannot go on yet. */
    RESTING,
    /** This node's code diverged, and runs again only when the session is woken or asked. */
    DIVERGED,
    /** Another process has the turn, and its lease is being read. */
    CHECKING_OWNER,
    /** The turn's code runs, and writes its own records. */
    RUNNING,
    /** It is to leave this node, and waits for its run to end. */
    DRAINING,
    /** It gives its turn up, and then stops. */
    LEAVING,
    STOPPED
  }

  /**
   * What it needs to know of the world.
   *
   * @param self this process's name as an owner
   * @param now in epoch milliseconds
   * @param hosted whether this node has the agent's code
   * @param nextAsk the request that has waited longest in memory for its turn
   * @param unrecorded the requests to queue and the deliveries to note, for a state
   * @param inLine whether the call at a position stands in the line of a limit
   */
  record Facts(
      SessionId id,
      long self,
      long now,
      boolean hosted,
      Optional<Command.Ask> nextAsk,
      Function<SessionState, List<Entry>> unrecorded,
      Predicate<String> inLine) {}

  record Step(SessionMachine next, List<Order> orders) {}

  static SessionMachine recovered(SessionState state) {
    return new SessionMachine(Phase.LOADING, state, List.of(), Filing.FROM_CHUNKS);
  }

  /** After records that were stored. */
  SessionMachine at(SessionState newer) {
    return new SessionMachine(phase, newer, unrecordedLoss, fileFrom);
  }

  Step next(Input input, Facts facts) {
    if (phase == Phase.STOPPED) {
      return stay();
    } else if (input instanceof Input.Loaded loaded) {
      return new SessionMachine(
              Phase.RESTING, state, Losses.plan(facts.id, state, loaded.lostRecords()), fileFrom)
          .advance(facts);
    } else if (input instanceof Input.Confirmed confirmed) {
      return confirmed.head() > state.sequence() ? stop(null) : request(confirmed.request(), facts);
    } else if (input instanceof Input.Borrowed) {
      return recordOr(facts, this::stay);
    } else if (input instanceof Input.OwnerChecked checked) {
      return checked.head() > state.sequence() ? stop(null) : ownerChecked(checked, facts);
    } else if (input instanceof Input.RunEnded ended) {
      return at(ended.state())
          .in(phase == Phase.DRAINING ? Phase.LEAVING : Phase.RESTING)
          .runEnded(ended, facts);
    } else if (input instanceof Input.Persisted persisted) {
      return persisted(persisted.entries(), facts);
    } else if (input instanceof Input.MarkedDiverged marked
        && marked.sequence() == state.sequence()) {
      return stay(new Order.RefuseAsks(Refusals.diverged(marked.divergence())), CONTINUE);
    } else if (input instanceof Input.Leave) {
      return switch (phase) {
        case LOADING -> stop(null);
        case RUNNING, DRAINING -> in(Phase.DRAINING).stay(new Order.StopRun());
        default -> in(Phase.LEAVING).advance(facts);
      };
    } else if (input instanceof Input.Trouble trouble) {
      return stop(trouble.cause());
    }
    return advance(facts);
  }

  /** Ends waits that are over, resumes the unfinished turn, or starts the next. */
  private Step advance(Facts facts) {
    return switch (phase) {
      case LOADING, CHECKING_OWNER, DRAINING, STOPPED -> stay();
      case RUNNING -> stay(new Order.Rest(facts.now));
      case LEAVING -> isOwn(facts.self) ? persist(List.of(Releases.CLEAN)) : stop(null);
      case RESTING, DIVERGED ->
          !unrecordedLoss.isEmpty()
              ? persist(List.of())
              : state.open() == null
                  ? startNextTurn(facts)
                  : recordOr(facts, () -> resumeTurn(facts));
    };
  }

  private Step recordOr(Facts facts, Supplier<Step> otherwise) {
    List<Entry> entries = facts.unrecorded.apply(state);
    return entries.isEmpty() ? otherwise.get() : persist(withWhatFollows(entries, facts));
  }

  /**
   * The waits that {@code entries} end share their record, and so does a claim to go on. That saves
   * a commit.
   */
  private List<Entry> withWhatFollows(List<Entry> entries, Facts facts) {
    if (state.open() == null || state.open().waits().isEmpty()) {
      return entries;
    }
    SessionState after = Fold.apply(state, entries);
    List<Entry> more =
        hasRun()
            ? Settlement.due(after, facts.now)
            : phase == Phase.RESTING
                    && requireNonNull(after.open()).cancelled() == null
                    && at(after).plan(facts) instanceof Plan.Commit commit
                ? commit.entries()
                : List.of();
    return Stream.concat(entries.stream(), more.stream()).toList();
  }

  private Plan plan(Facts facts) {
    return Plan.of(
        state, facts.self, facts.hosted && phase != Phase.DIVERGED, facts.inLine, facts.now);
  }

  private Step startNextTurn(Facts facts) {
    int books = state.books().roughSize();
    if (books >= fileFrom) {
      Optional<Entry.Filed> filing = Filing.due(state);
      // Books that are full of something else are not read again after every turn.
      SessionMachine looked =
          new SessionMachine(
              phase,
              state,
              unrecordedLoss,
              filing.isPresent() ? Filing.FROM_CHUNKS : books + books / 8);
      return filing.isPresent()
          ? looked.persist(List.of(filing.get()))
          : looked.startNextTurn(facts);
    }
    Optional<Command.Ask> queued =
        ChunkQueue.REQUESTS.first(state, 1).stream()
            .findFirst()
            .map(next ->
                new Command.Ask(
                    next.requestId(), next.request(), false, next.origin(), next.context()));
    Command.Ask ask = queued.or(facts::nextAsk).orElse(null);
    if (!facts.hosted || ask == null) {
      return recordOr(facts, () -> stay(new Order.Rest(facts.now)));
    }
    Entry started =
        new Entry.TurnStarted(
            state.turns() + 1,
            ask.requestId(),
            ask.request(),
            facts.now,
            facts.self,
            ask.origin(),
            ask.context());
    return in(Phase.RUNNING)
        .stay(new Order.StartRun(state, started, ask.untilStored()), new Order.Rest(facts.now));
  }

  private Step resumeTurn(Facts facts) {
    return switch (plan(facts)) {
      case Plan.Commit commit -> persist(commit.entries());
      case Plan.Run run ->
          in(Phase.RUNNING)
              .stay(new Order.StartRun(state, run.claim(), false), new Order.Rest(facts.now));
      case Plan.CheckOwner check when facts.hosted ->
          in(Phase.CHECKING_OWNER).stay(new Order.CheckOwner(check.owner()));
      default -> stay(new Order.Rest(facts.now));
    };
  }

  private Step request(Request request, Facts facts) {
    if (phase == Phase.LOADING) {
      return stay(new Order.Defer(request));
    }
    return switch (request.command()) {
      case Command.Action action -> act(request, Actions.decide(facts.id, state, action), facts);
      case Command.Report report ->
          act(
              request,
              Actions.awaitsReport(state, report.position(), report.requestId())
                  ? Actions.Decision.record(new Entry.Completed(report.position(), report.result()))
                  : Actions.Decision.DONE,
              facts);
      case Command.Release release -> {
        boolean stands = !hasRun() && release.owner() != facts.self && isOwn(release.owner());
        yield act(
            request,
            stands ? Actions.Decision.record(Releases.CLEAN) : Actions.Decision.DONE,
            facts);
      }
      case Command.Wake _ ->
          woken().stay(new Order.Reply(request.caller(), new Answer.Done()), CONTINUE);
      case Command.Ask _ ->
          halt(facts)
              .map(refusal -> stay(refusal, CONTINUE))
              .orElseGet(() -> woken().stay(CONTINUE));
      default -> stay(new Order.Read(request));
    };
  }

  private Step act(Request request, Actions.Decision decision, Facts facts) {
    Order reply = new Order.Reply(request.caller(), decision.answer());
    if (decision.entries().isEmpty()) {
      return stay(reply);
    }
    return hasRun() && decision.entries().get(0) instanceof Entry.Cancelled cancelled
        ? persist(decision.entries(), new Order.CancelRun(cancelled), reply)
        : woken().persist(withWhatFollows(decision.entries(), facts), reply);
  }

  private Step ownerChecked(Input.OwnerChecked checked, Facts facts) {
    SessionMachine done = phase == Phase.CHECKING_OWNER ? in(Phase.RESTING) : this;
    if (done.phase != Phase.RESTING || !isOwn(checked.owner())) {
      return done.advance(facts);
    }
    return checked.dead()
        ? done.persist(List.of(Releases.died(facts.id, requireNonNull(state.open()), facts.now)))
        : done.recordOr(facts, () -> done.stay(new Order.Rest(facts.now)));
  }

  private Step runEnded(Input.RunEnded ended, Facts facts) {
    return switch (ended.ending()) {
      case Ending.Reached reached ->
          persist(Stream.concat(ended.unwritten().stream(), Stream.of(reached.last())).toList());
      case Ending.Flipped flipped -> stop(flipped.flip());
      case Ending.Errored errored ->
          persist(
              List.of(
                  Releases.stalled(
                      facts.id, requireNonNull(state.open()), errored.failure(), facts.now)));
      case Ending.Diverged diverged when phase != Phase.LEAVING ->
          diverged(diverged.divergence(), facts);
      case Ending.Diverged _, Ending.Stopped _ -> advance(facts);
    };
  }

  private Step diverged(Divergence divergence, Facts facts) {
    if (requireNonNull(state.open()).cancelled() != null) {
      return persist(List.of(Cancellation.withoutCode(state, "it had diverged")));
    }
    return isOwn(facts.self)
        ? in(Phase.DIVERGED)
            .persist(
                List.of(Releases.diverged(facts.now)),
                new Order.ReportDivergence(divergence),
                new Order.RefuseAsks(Refusals.diverged(divergence)))
        : in(Phase.DIVERGED).stay(new Order.MarkDiverged(divergence));
  }

  private Step persisted(List<Entry> entries, Facts facts) {
    Entry last = entries.getLast();
    Optional<Order> halt =
        last instanceof Entry.Suspended || last instanceof Entry.Released
            ? halt(facts)
            : Optional.empty();
    return halt.map(refusal -> stay(refusal, CONTINUE)).orElseGet(() -> stay(CONTINUE));
  }

  /** Present if no turn can go on until a person acts, or until a long pause is over. */
  private Optional<Order> halt(Facts facts) {
    SessionStatus status = state.status();
    OpenTurn open = state.open();
    if (status == SessionStatus.IN_DOUBT) {
      return Optional.of(new Order.RefuseAsks(Refusals.parked(facts.id, requireNonNull(open))));
    }
    return status == SessionStatus.STUCK
            && facts.now < requireNonNull(requireNonNull(open).runs().retryAt())
        ? Optional.of(new Order.RefuseAsks(Refusals.stuck(facts.id, open)))
        : Optional.empty();
  }

  boolean isOwn(long process) {
    return state.open() != null && Objects.equals(state.open().runs().owner(), process);
  }

  private boolean hasRun() {
    return phase == Phase.RUNNING || phase == Phase.DRAINING;
  }

  private SessionMachine woken() {
    return phase == Phase.DIVERGED ? in(Phase.RESTING) : this;
  }

  private SessionMachine in(Phase next) {
    return new SessionMachine(next, state, unrecordedLoss, fileFrom);
  }

  private Step stay(Order... orders) {
    return new Step(this, List.of(orders));
  }

  private Step persist(List<Entry> entries, Order... whenDurable) {
    List<Entry> record =
        unrecordedLoss.isEmpty()
            ? entries
            : Stream.concat(unrecordedLoss.stream(), entries.stream()).toList();
    return new SessionMachine(phase, state, List.of(), fileFrom)
        .stay(new Order.Persist(record, List.of(whenDurable)));
  }

  private Step stop(@Nullable Throwable cause) {
    return in(Phase.STOPPED).stay(new Order.Stop(cause));
  }
}
