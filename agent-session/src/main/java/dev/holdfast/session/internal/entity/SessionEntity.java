package dev.holdfast.session.internal.entity;

import dev.holdfast.guard.memory.BitFlipException;
import dev.holdfast.persistence.HoldfastPlugin;
import dev.holdfast.session.SessionEvent;
import dev.holdfast.session.SessionId;
import dev.holdfast.session.internal.fold.Fold;
import dev.holdfast.session.internal.fold.SessionState;
import dev.holdfast.session.internal.snapshot.Checkpoint;
import dev.holdfast.session.internal.snapshot.Checkpoints;
import dev.holdfast.session.internal.wire.Message;
import java.time.Duration;
import org.apache.pekko.actor.typed.ActorRef;
import org.apache.pekko.actor.typed.Behavior;
import org.apache.pekko.actor.typed.TypedActorContext;
import org.apache.pekko.actor.typed.javadsl.Behaviors;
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
public final class SessionEntity
    extends EventSourcedBehavior<Message, SessionRecord, SessionState> {
  /** Sharding's message for a hand-off or a passivation. */
  public record Stop() implements Message {}

  private final Host host;
  private final SessionId id;
  private final LiveSession session;
  private final ActorRef<Message> self;
  private final long created = System.nanoTime();
  private SessionState fromSnapshot = SessionState.EMPTY;

  private SessionEntity(Host host, SessionId id, LiveSession session, ActorRef<Message> self) {
    super(PersistenceId.ofUniqueId(id.streamId()));
    this.host = host;
    this.id = id;
    this.session = session;
    this.self = self;
  }

  public static Behavior<Message> create(
      Host host, SessionId id, ActorRef<ClusterSharding.ShardCommand> shard) {
    return Behaviors.setup(
        context ->
            Behaviors.withTimers(
                timers -> {
                  context.setLoggerName(SessionEntity.class);
                  Inbox inbox = new Inbox();
                  ActorRef<Message> self = context.getSelf();
                  LiveSession session =
                      new LiveSession(
                          host,
                          id,
                          inbox,
                          self,
                          timers::startSingleTimer,
                          () -> shard.tell(new ClusterSharding.Passivate<>(self)));
                  return Behaviors.intercept(
                      () ->
                          new Doorway(
                              id, inbox, host.settings().maxQueuedPerSession(), session::stopped),
                      new SessionEntity(host, id, session, self));
                }));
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

  @Override
  public CommandHandler<Message, SessionRecord, SessionState> commandHandler() {
    return (state, message) -> {
      try {
        return effectOf(state, session.receive(state, message));
      } catch (BitFlipException flip) {
        session.failed(flip);
        return Effect().stop();
      }
    };
  }

  private Effect<SessionRecord, SessionState> effectOf(SessionState state, Next next) {
    if (next instanceof Next.Commit commit) {
      SessionRecord record =
          new SessionRecord(
              commit.entries(), Fold.apply(state, commit.entries(), session.checkpoints()::touch));
      return Effect()
          .persist(record)
          .thenRun(
              (SessionState after) -> {
                try {
                  commit.whenDurable().accept(after);
                } catch (BitFlipException flip) {
                  self.tell(new LiveSession.Trouble(flip));
                }
              });
    }
    return next instanceof Next.Stop ? Effect().stop() : Effect().none();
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
                host.publish(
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

  /**
   * Snapshots are saved by {@link Upkeep}, which does not pause the session; Pekko only loads them.
   */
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
    return HoldfastPlugin.DISPATCHER_JOURNAL;
  }

  @Override
  public String snapshotPluginId() {
    return HoldfastPlugin.SNAPSHOT_STORE;
  }
}
