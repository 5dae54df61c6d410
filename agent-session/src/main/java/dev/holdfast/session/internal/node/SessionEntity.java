package dev.holdfast.session.internal.node;

import dev.holdfast.persistence.HoldfastPlugin;
import dev.holdfast.session.SessionEvent;
import dev.holdfast.session.SessionId;
import dev.holdfast.session.internal.fold.Fold;
import dev.holdfast.session.internal.fold.SessionState;
import dev.holdfast.session.internal.session.Host;
import dev.holdfast.session.internal.session.LiveSession;
import dev.holdfast.session.internal.session.SessionActor;
import dev.holdfast.session.internal.session.SessionRecord;
import dev.holdfast.session.internal.snapshot.Checkpoint;
import dev.holdfast.session.internal.snapshot.Checkpoints;
import dev.holdfast.session.internal.wire.Message;
import java.time.Duration;
import org.apache.pekko.actor.typed.ActorRef;
import org.apache.pekko.actor.typed.Behavior;
import org.apache.pekko.actor.typed.TypedActorContext;
import org.apache.pekko.actor.typed.javadsl.Behaviors;
import org.apache.pekko.actor.typed.javadsl.TimerScheduler;
import org.apache.pekko.cluster.sharding.typed.javadsl.ClusterSharding;
import org.apache.pekko.persistence.typed.JournalPersistFailed;
import org.apache.pekko.persistence.typed.JournalPersistRejected;
import org.apache.pekko.persistence.typed.PersistenceId;
import org.apache.pekko.persistence.typed.RecoveryCompleted;
import org.apache.pekko.persistence.typed.RecoveryFailed;
import org.apache.pekko.persistence.typed.SnapshotAdapter;
import org.apache.pekko.persistence.typed.javadsl.CommandHandler;
import org.apache.pekko.persistence.typed.javadsl.Effect;
import org.apache.pekko.persistence.typed.javadsl.EventHandler;
import org.apache.pekko.persistence.typed.javadsl.EventSourcedBehavior;
import org.apache.pekko.persistence.typed.javadsl.SignalHandler;

/**
 * Binds a {@link LiveSession} to Pekko Persistence. On any trouble the actor simply stops: its
 * callers send again, or the sweeper wakes it, and the next one folds the journal afresh.
 */
@SuppressWarnings(
    "serial") // Pekko's function types are Serializable, but these lambdas stay local.
final class SessionEntity extends EventSourcedBehavior<Message, SessionRecord, SessionState>
    implements SessionActor {
  private final Host host;
  private final SessionId id;
  private final ActorRef<Message> self;
  private final TimerScheduler<Message> timers;
  private final ActorRef<ClusterSharding.ShardCommand> shard;
  private final LiveSession session;
  private final long created = System.nanoTime();
  private SessionState fromSnapshot = SessionState.EMPTY;

  /** What the session has asked for, while it handles a message. */
  private Effect<SessionRecord, SessionState> effect = Effect().none();

  private SessionEntity(
      Host host,
      SessionId id,
      ActorRef<Message> self,
      TimerScheduler<Message> timers,
      ActorRef<ClusterSharding.ShardCommand> shard) {
    super(PersistenceId.ofUniqueId(id.streamId()));
    this.host = host;
    this.id = id;
    this.self = self;
    this.timers = timers;
    this.shard = shard;
    this.session = new LiveSession(host, id, this);
  }

  static Behavior<Message> create(
      Host host, SessionId id, ActorRef<ClusterSharding.ShardCommand> shard) {
    return Behaviors.setup(context ->
        Behaviors.withTimers(timers -> {
          context.setLoggerName(SessionEntity.class);
          SessionEntity entity = new SessionEntity(host, id, context.getSelf(), timers, shard);
          return Behaviors.intercept(() -> new Admission(entity.session), entity);
        }));
  }

  @Override
  public void tell(Message message) {
    self.tell(message);
  }

  @Override
  public void remind(Message message, Duration after) {
    timers.startSingleTimer(message, after);
  }

  @Override
  public void persist(SessionRecord record, Runnable whenDurable) {
    effect = Effect().persist(record).thenRun(whenDurable::run);
  }

  @Override
  public void passivate() {
    shard.tell(new ClusterSharding.Passivate<>(self));
  }

  @Override
  public void stop() {
    effect = Effect().stop();
  }

  /**
   * By default Pekko also sends each record, users' values and all, to the event stream. Only its
   * Scala API has the switch.
   */
  @Override
  @SuppressWarnings("unchecked") // In Scala that trait extends Behavior, which Java cannot see.
  public Behavior<Message> apply(TypedActorContext<Message> context) {
    return (Behavior<Message>)
        ((org.apache.pekko.persistence.typed.scaladsl.EventSourcedBehavior<?, ?, ?>)
                super.apply(context))
            .withEventPublishing(false);
  }

  @Override
  public SessionState emptyState() {
    return SessionState.EMPTY;
  }

  /** The session keeps its own state, which is ahead of Pekko's while a run writes records. */
  @Override
  public CommandHandler<Message, SessionRecord, SessionState> commandHandler() {
    return (state, message) -> {
      session.receive(message);
      Effect<SessionRecord, SessionState> wanted = effect;
      effect = Effect().none();
      return wanted;
    };
  }

  @Override
  public EventHandler<SessionState, SessionRecord> eventHandler() {
    return (state, record) ->
        record.folded() != null
            ? record.folded()
            : Fold.apply(state, record.entries(), session.checkpoints()::touch);
  }

  @Override
  public SignalHandler<SessionState> signalHandler() {
    return newSignalHandlerBuilder()
        .onSignal(
            RecoveryCompleted.instance(),
            state -> {
              if (state.sequence() > 0) {
                host.events()
                    .accept(
                        new SessionEvent.Recovered(
                            id,
                            fromSnapshot.turns(),
                            state.sequence() - fromSnapshot.sequence(),
                            state.turns(),
                            Duration.ofNanos(System.nanoTime() - created)));
              }
              fromSnapshot = SessionState.EMPTY;
              session.recovered(state);
            })
        .onSignal(RecoveryFailed.class, (state, signal) -> session.failed(signal.getFailure()))
        .onSignal(JournalPersistFailed.class, (state, signal) -> session.failed(signal.failure()))
        .onSignal(JournalPersistRejected.class, (state, signal) -> session.failed(signal.failure()))
        .build();
  }

  /** The session saves its snapshots itself, without pausing. Pekko only loads them. */
  @Override
  public SnapshotAdapter<SessionState> snapshotAdapter() {
    return new SnapshotAdapter<>() {
      @Override
      public Object toJournal(SessionState state) {
        return Checkpoints.base(state);
      }

      @Override
      public SessionState fromJournal(Object stored) {
        Checkpoint checkpoint = (Checkpoint) stored;
        session.checkpoints().continueFrom(checkpoint);
        fromSnapshot = checkpoint.state();
        return fromSnapshot;
      }
    };
  }

  @Override
  public String journalPluginId() {
    return HoldfastPlugin.JOURNAL;
  }

  @Override
  public String snapshotPluginId() {
    return HoldfastPlugin.SNAPSHOT_STORE;
  }
}
