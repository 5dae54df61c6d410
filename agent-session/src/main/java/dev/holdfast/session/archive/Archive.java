package dev.holdfast.session.archive;

import dev.holdfast.persistence.SnapshotInfo;
import dev.holdfast.persistence.Store;
import dev.holdfast.persistence.StreamInfo;
import dev.holdfast.session.AgentDefinition;
import dev.holdfast.session.Divergence;
import dev.holdfast.session.HoldfastSetup;
import dev.holdfast.session.SessionException;
import dev.holdfast.session.SessionId;
import dev.holdfast.session.SessionStatus;
import dev.holdfast.session.internal.context.Contexts;
import dev.holdfast.session.internal.effect.ForkLinks;
import dev.holdfast.session.internal.json.ValueCodec;
import dev.holdfast.session.internal.record.Entry;
import dev.holdfast.session.internal.snapshot.Loader;
import dev.holdfast.session.internal.turn.Replayer;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The sessions in a store. Everything is verified as it is read. Calls block. */
public final class Archive {
  private static final int PAGE = 500;
  private static final int RECENT_RECORDS = 1000;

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
    SessionReader reader = reader(id);
    return reader.describe(reader.load(sequence));
  }

  /** For several questions about one session. Throws {@link SessionException.NotFound}. */
  public StoredSession session(SessionId id) {
    return session(summary(id));
  }

  StoredSession session(SessionSummary summary) {
    return new StoredSession(this, new SessionReader(store, summary, values));
  }

  /** A session that does not exist waits for nothing. */
  public WaitingFor waitingFor(SessionId id) {
    return find(id).map(summary -> session(summary).waitingFor()).orElse(WaitingFor.NOTHING);
  }

  /**
   * Whether the request has its reply or failure. One to an erased session counts as having failed.
   */
  public boolean hasOutcome(SessionId id, String requestId) {
    return find(id).filter(summary -> session(summary).hasOutcome(requestId)).isPresent();
  }

  /** The session when turn {@code turn} had just ended. */
  public StateAt stateAfterTurn(SessionId id, long turn) {
    return stateAt(
        id,
        session(id)
            .endOfTurn(turn)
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
    reader(id)
        .entries(
            1,
            1,
            described -> {
              if (described.entry() instanceof Entry.Forked forked) {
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
    SessionReader reader = reader(id);
    Loader.Loaded fromSnapshot = reader.load(sequence);
    Loader.Loaded fromStart =
        reader.guarded(
            () -> Loader.fromStart(store, id.streamId(), fromSnapshot.state().sequence()));
    return new Parity(
        reader.describe(fromSnapshot),
        reader.describe(fromStart),
        fromSnapshot.state().contentHash().equals(fromStart.state().contentHash()));
  }

  /**
   * What happened in records {@code from} to {@code to}. Of a quarantined session, what lies before
   * the damage.
   */
  public void timeline(SessionId id, long from, long to, Consumer<TimelineEntry> visitor) {
    reader(id).entries(from, to, described -> visitor.accept(described.withContent()));
  }

  /** The last record that {@link #timeline} gives, or 0. It reads them all. */
  public long lastReadable(SessionId id) {
    AtomicLong last = new AtomicLong();
    reader(id).entries(1, Long.MAX_VALUE, described -> last.set(described.sequence()));
    return last.get();
  }

  /** The same records as a person would tell them: one line for each request, call and reply. */
  public List<ConversationLine> conversation(SessionId id, long from, long to) {
    Conversation conversation = new Conversation(values);
    reader(id).entries(from, to, conversation);
    return conversation.lines();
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
   * The effects of these names in the session's last 1,000 records that were done, oldest first.
   */
  public List<DoneEffect> recentEffects(SessionId id, Set<String> names) {
    SessionReader reader = reader(id);
    long from = Math.max(1, reader.summary().records() - RECENT_RECORDS + 1);
    RecentEffects effects = new RecentEffects(reader.load(from - 1).state(), names, values);
    reader.events(from, Long.MAX_VALUE, effects);
    return effects.done();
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
    return reader(id)
        .guarded(() -> new Replayer(store.id(), id, agent, values, contexts).all(store));
  }

  /**
   * As {@link #check}, for the unfinished turn alone: all that a deployment needs in order to be
   * safe.
   */
  public Optional<Divergence> checkUnfinishedTurn(SessionId id, AgentDefinition<?, ?> agent) {
    return new Replayer(store.id(), id, agent, values, contexts)
        .unfinished(reader(id).load(Long.MAX_VALUE).state());
  }

  private SessionReader reader(SessionId id) {
    return new SessionReader(store, summary(id), values);
  }
}
