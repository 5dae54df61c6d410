package dev.holdfast.session.internal.entity;

import dev.holdfast.guard.memory.BitFlipException;
import dev.holdfast.guard.receipt.Receipt;
import dev.holdfast.persistence.HoldfastPlugin;
import dev.holdfast.session.AgentDefinition;
import dev.holdfast.session.HoldfastSetup;
import dev.holdfast.session.SessionEvent;
import dev.holdfast.session.SessionId;
import dev.holdfast.session.internal.effect.Attempts;
import dev.holdfast.session.internal.json.ValueCodec;
import dev.holdfast.session.internal.node.SessionSettings;
import java.time.Clock;
import java.time.Instant;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.apache.pekko.actor.typed.ActorSystem;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/** What the sessions on one node share. */
public final class Host implements AutoCloseable {
  /** A session that has not come back by then has moved to another node. */
  private static final long KEEP_ATTEMPTS_NANOS = TimeUnit.HOURS.toNanos(6);

  /** {@code owned} is whether the record may still name this process as the owner of the turn. */
  record Kept(Attempts attempts, boolean owned, long since) {}

  private final ActorSystem<?> system;
  private final SessionSettings settings;
  private final HoldfastPlugin plugin;
  private final String storeId;
  private final Clock clock;
  private final ValueCodec values;
  private final TurnThreads threads;
  private final Owners owners;
  private final Flusher flusher = new Flusher();
  private final Map<String, AgentDefinition<?, ?>> agents = new ConcurrentHashMap<>();
  private final Map<SessionId, Kept> kept = new ConcurrentHashMap<>();

  public Host(ActorSystem<?> system, SessionSettings settings, HoldfastSetup setup) {
    this.system = system;
    this.settings = settings;
    this.plugin = HoldfastPlugin.get(system);
    this.storeId = plugin.store().id();
    this.clock = setup.clock();
    this.values = new ValueCodec(setup.jacksonModules(), settings.maxValueBytes());
    this.threads = new TurnThreads(settings.maxRunningTurns());
    this.owners = new Owners(plugin.leases(), settings.lease());
  }

  public SessionSettings settings() {
    return settings;
  }

  public HoldfastPlugin plugin() {
    return plugin;
  }

  public Clock clock() {
    return clock;
  }

  public ValueCodec values() {
    return values;
  }

  public TurnThreads threads() {
    return threads;
  }

  public Owners owners() {
    return owners;
  }

  public void register(AgentDefinition<?, ?> agent) {
    values.checkType("A request of agent " + agent.name(), agent.requestType());
    values.checkType("A reply of agent " + agent.name(), agent.replyType());
    owners.hold();
    if (agents.putIfAbsent(agent.name(), agent) != null) {
      throw new IllegalStateException("An agent named " + agent.name() + " is registered already");
    }
  }

  public Optional<AgentDefinition<?, ?>> agent(SessionId id) {
    return Optional.ofNullable(agents.get(id.agent()));
  }

  public void forgetOldAttempts() {
    long now = System.nanoTime();
    kept.values()
        .removeIf(
            entry -> now - entry.since > KEEP_ATTEMPTS_NANOS && !entry.attempts.anyInFlight());
  }

  /**
   * Hands over each session whose actor stopped here in mid-turn, and has no effect in flight. It
   * is handed over again until {@code release} gives true.
   */
  public void forEachUnreleased(Function<SessionId, CompletionStage<Boolean>> release) {
    kept.forEach(
        (id, entry) -> {
          if (entry.owned && !entry.attempts.anyInFlight()) {
            release
                .apply(id)
                .thenAccept(
                    done -> kept.replace(id, entry, new Kept(entry.attempts, !done, entry.since)));
          }
        });
  }

  String storeId() {
    return storeId;
  }

  Flusher flusher() {
    return flusher;
  }

  void publish(SessionEvent event) {
    system.classicSystem().eventStream().publish(event);
  }

  /** For the session's next actor on this node. */
  void keep(SessionId id, Attempts attempts, boolean owned) {
    kept.put(id, new Kept(attempts, owned, System.nanoTime()));
  }

  Kept takeKept(SessionId id) {
    Kept entry = kept.remove(id);
    return entry == null ? new Kept(new Attempts(), false, 0) : entry;
  }

  void reportFlip(
      SessionId id, BitFlipException flip, @Nullable Instant lastKnownGood, String remedy) {
    Receipt receipt =
        flip.receipt(
            id.streamId(), lastKnownGood, Instant.now(), system.address().hostPort(), remedy);
    plugin
        .withStore(
            store -> {
              store.addReceipt(receipt);
              return true;
            })
        .exceptionally(
            failure -> {
              LoggerFactory.getLogger(Host.class)
                  .warn(
                      "The receipt for a flip in {} could not be stored", receipt.region().name());
              return false;
            });
  }

  @Override
  public void close() {
    flusher.close();
    owners.close();
  }
}
