package dev.holdfast.session.archive;

import dev.holdfast.persistence.DamagedStreamException;
import dev.holdfast.persistence.ErasedStreamException;
import dev.holdfast.persistence.SnapshotInfo;
import dev.holdfast.persistence.Store;
import dev.holdfast.persistence.StreamInfo;
import dev.holdfast.persistence.spi.SessionStore;
import dev.holdfast.session.AgentDefinition;
import dev.holdfast.session.Divergence;
import dev.holdfast.session.HoldfastSetup;
import dev.holdfast.session.SessionException;
import dev.holdfast.session.SessionId;
import dev.holdfast.session.SessionStatus;
import dev.holdfast.session.internal.context.Contexts;
import dev.holdfast.session.internal.effect.ForkLinks;
import dev.holdfast.session.internal.fold.Filing;
import dev.holdfast.session.internal.fold.OpenTurn;
import dev.holdfast.session.internal.fold.SessionState;
import dev.holdfast.session.internal.json.ValueCodec;
import dev.holdfast.session.internal.record.Entry;
import dev.holdfast.session.internal.snapshot.Loader;
import dev.holdfast.session.internal.state.ChunkState;
import dev.holdfast.session.internal.state.Keys;
import dev.holdfast.session.internal.turn.Replayer;
import dev.holdfast.session.internal.wire.Answer;
import dev.holdfast.session.internal.wire.Refusals;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The sessions in a store. Everything is verified as it is read. Calls block. */
public final class Archive {
  private static final int PAGE = 500;
  private static final int RECENT_RECORDS = 1000;
  private static final int MAX_DESCENDANTS = 10_000;

  private final Store store;
  private final SessionListing listing;
  private final ValueCodec values;
  private final Contexts contexts;

  public Archive(Store store) {
    this(store, HoldfastSetup.defaults());
  }

  /** {@code setup} supplies the Jackson modules and the context carriers that the agents need. */
  public Archive(Store store, HoldfastSetup setup) {
    this.store = store;
    this.listing = new SessionListing(store);
    this.contexts = new Contexts(setup.contextCarriers(), null);
    this.values = new ValueCodec(setup.jacksonModules(), Integer.MAX_VALUE);
  }

  /**
   * Sessions in the order of their ids.
   *
   * @param status null for all that have a head
   * @param prefix what their ids start with; may be empty
   * @param after the last id of the page before; null for the first page
   */
  public List<SessionSummary> sessions(
      @Nullable SessionStatus status, String prefix, @Nullable SessionId after, int limit) {
    return listing.page(status, prefix, after, limit);
  }

  /** Hands over every session of {@link #sessions}, page after page. */
  public void forEach(
      @Nullable SessionStatus status, String prefix, Consumer<SessionSummary> visitor) {
    for (List<SessionSummary> page = sessions(status, prefix, null, PAGE);
        !page.isEmpty();
        page = sessions(status, prefix, page.getLast().id(), PAGE)) {
      page.forEach(visitor);
    }
  }

  public Optional<SessionSummary> find(SessionId id) {
    return listing.find(id);
  }

  /** As {@link #find}, but throws {@link SessionException.NotFound}. */
  public SessionSummary summary(SessionId id) {
    return find(id).orElseThrow(() -> new SessionException.NotFound("There is no session " + id));
  }

  /**
   * The session after record {@code sequence}, or its last if it has fewer, folded from the nearest
   * snapshot.
   */
  public StateAt stateAt(SessionId id, long sequence) {
    return describe(load(id, sequence));
  }

  /** A session that does not exist waits for nothing. */
  public WaitingFor waitingFor(SessionId id) {
    SessionStatus status = find(id).map(SessionSummary::status).orElse(SessionStatus.IDLE);
    if (status == SessionStatus.IDLE) {
      return WaitingFor.NOTHING;
    }
    SessionState state = load(id, Long.MAX_VALUE).state();
    PendingCalls pending = new PendingCalls(values);
    return new WaitingFor(
        status == SessionStatus.DIVERGED ? status : state.status(),
        state.open() == null ? null : state.open().started().requestId(),
        pending.of(state),
        pending.queued(state),
        haltedBelow(state));
  }

  /**
   * Read from the children themselves, since one that is quarantined could tell its parent nothing.
   */
  private List<SessionSummary> haltedBelow(SessionState top) {
    List<SessionSummary> halted = new ArrayList<>();
    Set<SessionId> seen = new HashSet<>();
    Queue<SessionId> unvisited = new ArrayDeque<>(children(top));
    while (!unvisited.isEmpty() && seen.size() < MAX_DESCENDANTS) {
      Optional.of(unvisited.remove())
          .filter(seen::add)
          .flatMap(this::find)
          .ifPresent(child -> {
            if (child.status() == SessionStatus.WAITING) {
              unvisited.addAll(children(load(child.id(), Long.MAX_VALUE).state()));
            } else if (child.status() != SessionStatus.IDLE
                && child.status() != SessionStatus.RUNNING) {
              halted.add(child);
            }
          });
    }
    return halted;
  }

  private static List<SessionId> children(SessionState state) {
    return state.open() == null
        ? List.of()
        : state.open().children().stream()
            .map(call -> SessionId.parse(call.called().name()))
            .toList();
  }

  /**
   * Whether the request has its reply or failure. One to an erased session counts as having failed.
   */
  public boolean hasOutcome(SessionId id, String requestId) {
    return find(id)
        .filter(summary ->
            summary.status() == SessionStatus.ERASED
                || chunk(id, load(id, Long.MAX_VALUE).state(), Keys.request(requestId)).isPresent())
        .isPresent();
  }

  private Optional<byte[]> chunk(SessionId id, SessionState state, String key) {
    return guarded(
        id, () -> Filing.find(state, key, record -> Loader.record(store, id.streamId(), record)));
  }

  /** The session when turn {@code turn} had just ended. */
  public StateAt stateAfterTurn(SessionId id, long turn) {
    return stateAt(
        id,
        endOfTurn(id, turn)
            .orElseThrow(() ->
                new SessionException.NotFound(
                    origin(id)
                        .filter(origin -> turn <= origin.turn())
                        .map(origin ->
                            "Turn "
                                + turn
                                + " is in session "
                                + origin.parent()
                                + ", of which "
                                + id
                                + " is a fork")
                        .orElse("Session " + id + " has no finished turn " + turn))));
  }

  /** Where the session was forked from, if it is a fork. */
  public Optional<ForkOrigin> origin(SessionId id) {
    List<ForkOrigin> found = new ArrayList<>();
    entries(
        id,
        1,
        1,
        (entry, described) -> {
          if (entry instanceof Entry.Forked forked) {
            found.add(
                new ForkOrigin(
                    SessionId.parse(forked.parent()),
                    forked.turn(),
                    forked.operator(),
                    described.at()));
          }
        });
    return found.stream().findFirst();
  }

  /** Folds to record {@code sequence} from a snapshot and from the start, and compares the two. */
  public Parity replay(SessionId id, long sequence) {
    Loader.Loaded fromSnapshot = load(id, sequence);
    Loader.Loaded fromStart =
        guarded(id, () -> Loader.fromStart(store, id.streamId(), fromSnapshot.state().sequence()));
    return new Parity(
        describe(fromSnapshot),
        describe(fromStart),
        fromSnapshot.state().contentHash().equals(fromStart.state().contentHash()));
  }

  /**
   * What happened in records {@code from} to {@code to}. Of a quarantined session, what lies before
   * the damage.
   */
  public void timeline(SessionId id, long from, long to, Consumer<TimelineEntry> visitor) {
    entries(id, from, to, (_, described) -> visitor.accept(described));
  }

  /** The same records as a person would tell them: one line for each request, call and reply. */
  public List<ConversationLine> conversation(SessionId id, long from, long to) {
    Conversation conversation = new Conversation(values);
    entries(id, from, to, conversation);
    return conversation.lines();
  }

  private void entries(SessionId id, long from, long to, BiConsumer<Entry, TimelineEntry> visitor) {
    AtomicLong next = new AtomicLong(from);
    try {
      Timeline timeline =
          new Timeline(
              load(id, Math.max(0, from - 1)).state(),
              (entry, described) -> {
                next.set(described.sequence() + 1);
                visitor.accept(entry, described);
              });
      guarded(
          id,
          () -> {
            store.readEvents(id.streamId(), from, to, timeline);
            return true;
          });
    } catch (SessionException.Quarantined e) {
      Timeline timeline =
          new Timeline(
              SessionState.EMPTY,
              (entry, described) -> {
                if (described.sequence() >= next.get() && described.sequence() <= to) {
                  visitor.accept(entry, described);
                }
              });
      AtomicBoolean whole = new AtomicBoolean(true);
      SessionStore.of(store)
          .salvageEvents(
              id.streamId(),
              (event, follows) -> {
                whole.compareAndSet(true, follows);
                if (whole.get()) {
                  timeline.accept(event);
                }
              });
    }
  }

  /** The session's effects in doubt, and its requests for approval. */
  public List<HaltedCall> haltedCalls(SessionId id) {
    SessionState state = load(id, Long.MAX_VALUE).state();
    HaltedCalls calls = new HaltedCalls(id, state, values);
    long from = endOfTurn(id, state, state.turns()).orElse(0L) + 1;
    return guarded(
        id,
        () -> {
          store.readEvents(id.streamId(), from, state.sequence(), calls);
          return calls.list();
        });
  }

  /** Who cancelled the unfinished turn, if anyone has. */
  public Optional<String> cancelledBy(SessionId id) {
    return Optional.ofNullable(load(id, Long.MAX_VALUE).state().open())
        .map(OpenTurn::cancelled)
        .map(Entry.Cancelled::operator);
  }

  /** Who erased the session, if they were named. */
  public Optional<String> erasedBy(SessionId id) {
    return store.stream(id.streamId()).map(StreamInfo::erasedBy);
  }

  /**
   * The forks that were made of a session while it was quarantined. Its records name the others.
   */
  public List<SessionId> forksWhileDamaged(SessionId id) {
    return store.receipts(id.streamId(), Long.MAX_VALUE, PAGE).stream()
        .flatMap(stored -> ForkLinks.in(stored.receipt().source()).stream())
        .toList();
  }

  /**
   * The record that ended turn {@code turn}. Empty if that is unfinished, or a fork's parent has
   * it.
   */
  public Optional<Long> endOfTurn(SessionId id, long turn) {
    return endOfTurn(id, load(id, Long.MAX_VALUE).state(), turn);
  }

  /**
   * The effects of these names in the session's last 1,000 records that were done, oldest first.
   */
  public List<DoneEffect> recentEffects(SessionId id, Set<String> names) {
    long from = Math.max(1, summary(id).records() - RECENT_RECORDS + 1);
    RecentEffects effects = new RecentEffects(load(id, from - 1).state(), names, values);
    return guarded(
        id,
        () -> {
          store.readEvents(id.streamId(), from, Long.MAX_VALUE, effects);
          return effects.done();
        });
  }

  /** Why the session's last finished turn failed. Empty if it did not. */
  public Optional<SessionException.TurnFailed> lastFailure(SessionId id) {
    SessionState state = load(id, Long.MAX_VALUE).state();
    return endOfTurn(id, state, state.turns())
        .filter(end -> end > 0)
        .map(end -> guarded(id, () -> Loader.record(store, id.streamId(), end)))
        .map(record -> record.getLast())
        .flatMap(last ->
            last instanceof Entry.TurnEnded ended
                    && Refusals.outcome(ended) instanceof Answer.Refusal refusal
                ? Optional.of((SessionException.TurnFailed) refusal.toException())
                : Optional.empty());
  }

  public List<SnapshotInfo> snapshots(SessionId id) {
    return store.snapshots(id.streamId());
  }

  /**
   * Runs {@code agent} against every recorded turn of a session. No step, effect or wait really
   * runs: all that the code observes comes from the record.
   *
   * @return the first call, argument, reply or state that differs
   */
  public Optional<Divergence> check(SessionId id, AgentDefinition<?, ?> agent) {
    summary(id);
    return guarded(id, () -> new Replayer(store.id(), id, agent, values, contexts).all(store));
  }

  /**
   * As {@link #check}, for the unfinished turn alone: all that a deployment needs in order to be
   * safe.
   */
  public Optional<Divergence> checkUnfinishedTurn(SessionId id, AgentDefinition<?, ?> agent) {
    return new Replayer(store.id(), id, agent, values, contexts)
        .unfinished(load(id, Long.MAX_VALUE).state());
  }

  private Optional<Long> endOfTurn(SessionId id, SessionState state, long turn) {
    return chunk(id, state, Keys.turn(turn))
        .map(Filing::recordIn)
        .or(() -> turn == 0 ? Optional.of(0L) : Optional.empty());
  }

  private Loader.Loaded load(SessionId id, long sequence) {
    summary(id);
    return guarded(id, () -> Loader.fromSnapshot(store, id.streamId(), sequence));
  }

  private static <T> T guarded(SessionId id, Supplier<T> read) {
    try {
      return read.get();
    } catch (DamagedStreamException | ErasedStreamException e) {
      throw Refusals.of(id, e).orElseThrow().toException();
    }
  }

  private StateAt describe(Loader.Loaded loaded) {
    SessionState state = loaded.state();
    return new StateAt(
        state.sequence(),
        state.turns(),
        new ChunkState(state.values(), values),
        new PendingCalls(values).of(state),
        loaded.snapshotSequence(),
        state.tokens());
  }
}
