package dev.holdfast.session.internal.node;

import static java.util.concurrent.CompletableFuture.completedFuture;

import com.typesafe.config.Config;
import dev.holdfast.persistence.HoldfastPlugin;
import dev.holdfast.persistence.Store;
import dev.holdfast.persistence.concurrent.Futures;
import dev.holdfast.persistence.spi.SessionJournal;
import dev.holdfast.persistence.spi.SessionStore;
import dev.holdfast.session.AgentDefinition;
import dev.holdfast.session.HoldfastSetup;
import dev.holdfast.session.Limit;
import dev.holdfast.session.SessionId;
import dev.holdfast.session.SessionStatus;
import dev.holdfast.session.archive.Archive;
import dev.holdfast.session.internal.context.Contexts;
import dev.holdfast.session.internal.fold.OpenTurn;
import dev.holdfast.session.internal.json.ValueCodec;
import dev.holdfast.session.internal.limit.Limiter;
import dev.holdfast.session.internal.schedule.ScheduleAgent;
import dev.holdfast.session.internal.session.Host;
import dev.holdfast.session.internal.session.Input;
import dev.holdfast.session.internal.session.ProgressLogs;
import dev.holdfast.session.internal.session.SessionSettings;
import dev.holdfast.session.internal.session.StoppedSessions;
import dev.holdfast.session.internal.snapshot.Loader;
import dev.holdfast.session.internal.wire.Message;
import dev.holdfast.session.internal.wire.Request;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.pekko.actor.typed.ActorRef;
import org.apache.pekko.actor.typed.ActorSystem;
import org.apache.pekko.cluster.sharding.typed.ClusterShardingSettings;
import org.apache.pekko.cluster.sharding.typed.ShardingEnvelope;
import org.apache.pekko.cluster.sharding.typed.javadsl.ClusterSharding;
import org.apache.pekko.cluster.sharding.typed.javadsl.Entity;
import org.apache.pekko.cluster.sharding.typed.javadsl.EntityTypeKey;
import org.apache.pekko.cluster.typed.Cluster;
import org.apache.pekko.cluster.typed.Join;
import org.slf4j.LoggerFactory;

/**
 * Starts sharding, the gateway and the sweeper. All agents share one shard type, so any node can
 * serve an operator.
 */
@SuppressWarnings(
    "serial") // Pekko's function types are Serializable, but these lambdas stay local.
public final class Node {
  private static final EntityTypeKey<Message> TYPE =
      EntityTypeKey.create(Message.class, "holdfast-session");

  private final HoldfastPlugin plugin;
  private final Owners owners;
  private final Host host;
  private final Gateway gateway;
  private final Archive archive;
  private final Sweeper sweeper;
  private final Limiter limiter;
  private final Contexts contexts;

  private final ScheduleAgent.Handles handles;

  public Node(ActorSystem<?> system, ScheduleAgent.Handles handles) {
    this.handles = handles;
    Config config = system.settings().config();
    boolean alone = config.getBoolean("holdfast.single-node");
    HoldfastSetup setup =
        system.settings().setup().get(HoldfastSetup.class).orElse(HoldfastSetup.defaults());
    contexts = new Contexts(setup.contextCarriers(), setup.tracing().orElse(null));
    Cluster cluster = Cluster.get(system);
    if (alone) {
      cluster.manager().tell(Join.create(cluster.selfMember().address()));
    }
    int minimum = config.getInt("pekko.cluster.min-nr-of-members");
    if (minimum > 1) {
      LoggerFactory.getLogger(Node.class)
          .warn(
              "pekko.cluster.min-nr-of-members is {}. If the oldest node is lost and fewer remain, its sessions wait until there are that many again.",
              minimum);
    }
    SessionSettings settings = SessionSettings.from(config);
    SessionJournal journal = new SessionJournal(system);
    plugin = HoldfastPlugin.get(system);
    owners = new Owners(journal.leases(), settings.lease());
    limiter = new Limiter(journal.shares(), owners.self(), settings.lease());
    TurnThreads threads = new TurnThreads(settings.maxRunningTurns(), system.executionContext());
    host =
        new Host(
            settings,
            store().id(),
            owners.self(),
            setup.clock(),
            new ValueCodec(setup.jacksonModules(), settings.maxValueBytes()),
            this::contexts,
            new ConcurrentHashMap<>(),
            new PluginRecords(plugin, journal, owners, system.address().hostPort()),
            threads,
            (to, command) -> gateway().send(to, command),
            limiter,
            new StoppedSessions(),
            new ProgressLogs(),
            Request.Caller::answer,
            system.classicSystem().eventStream()::publish);
    plugin.registerRebuilder(Loader::rebuild);
    archive = new Archive(store(), setup);
    ClusterShardingSettings sharding =
        ClusterShardingSettings.fromConfig(
            config
                .getConfig("holdfast.sessions.sharding")
                .withFallback(config.getConfig("pekko.cluster.sharding")));

    ActorRef<ShardingEnvelope<Message>> region =
        ClusterSharding.get(system)
            .init(
                Entity.of(
                        TYPE,
                        context ->
                            SessionEntity.create(
                                host, SessionId.parse(context.getEntityId()), context.getShard()))
                    .withStopMessage(new Input.Leave())
                    .withSettings(sharding));
    gateway =
        new Gateway(system, region, alone, settings, CleanThreads.executor("holdfast-caller"));
    sweeper = new Sweeper(host, SessionStore.of(store()), gateway, () -> ClusterView.of(cluster));
    org.apache.pekko.actor.CoordinatedShutdown.get(system)
        .addTask(
            "before-service-unbind",
            "holdfast-sweeper",
            () -> {
              sweeper.stop();
              return completedFuture(org.apache.pekko.Done.done());
            });
    org.apache.pekko.actor.CoordinatedShutdown.get(system)
        .addTask(
            "before-cluster-shutdown",
            "holdfast-gateway",
            () -> {
              gateway.drain();
              return completedFuture(org.apache.pekko.Done.done());
            });
    system
        .classicSystem()
        .registerOnTermination(
            (Runnable)
                () -> {
                  sweeper.stop();
                  threads.close();
                  limiter.close();
                  owners.close();
                });
  }

  public static void checkConfiguration(ActorSystem<?> system) {
    Config config = system.settings().config();
    if (!system.classicSystem().settings().HasCluster()) {
      throw new IllegalStateException(
          "Sessions run under Cluster Sharding. Add include \"holdfast-single-node\" or include \"holdfast-cluster\" to the configuration.");
    }
    if (config.getBoolean("holdfast.single-node")
        && !config.getStringList("pekko.cluster.seed-nodes").isEmpty()) {
      throw new IllegalStateException(
          "A single node joins no one, but pekko.cluster.seed-nodes is set. For a cluster, add include \"holdfast-cluster\" to the configuration.");
    }
    if (!config.getBoolean("holdfast.single-node")
        && config.getString("pekko.cluster.downing-provider-class").isEmpty()) {
      throw new IllegalStateException(
          "Without a downing provider the sessions of a lost node would never resume. Add include \"holdfast-cluster\" to the configuration.");
    }
  }

  public void register(AgentDefinition<?, ?> agent) {
    host.values().checkType("A request of agent " + agent.name(), agent.requestType());
    host.values().checkType("A reply of agent " + agent.name(), agent.replyType());
    hostSchedules();
    if (host.agents().putIfAbsent(agent.name(), agent) != null) {
      throw new IllegalStateException("An agent named " + agent.name() + " is registered already");
    }
    sweeper.agentRegistered();
  }

  /** A node that runs no turns takes no lease, so this waits until it is needed. */
  public void hostSchedules() {
    owners.hold();
    host.agents()
        .computeIfAbsent(
            ScheduleAgent.NAME,
            name -> new ScheduleAgent(handles, archive::hasOutcome).definition());
  }

  public List<Limit.Usage> limits() {
    return limiter.usage();
  }

  public boolean hosts(String agent) {
    return host.agents().containsKey(agent);
  }

  public boolean awaitsHost(SessionId id) {
    if (hosts(id.agent()) || archive.summary(id).status() != SessionStatus.RUNNING) {
      return false;
    }
    OpenTurn open = Loader.fromSnapshot(store(), id.streamId(), Long.MAX_VALUE).state().open();
    Long owner = open == null ? null : open.runs().owner();
    return owner == null
        || Futures.join(owners.live()).filter(live -> !live.contains(owner)).isPresent();
  }

  public Optional<AgentDefinition<?, ?>> agent(SessionId id) {
    return host.agent(id);
  }

  /** A schedule outlives whoever last changed it, so its firings carry nothing of theirs. */
  public Contexts contexts(SessionId id) {
    return id.agent().equals(ScheduleAgent.NAME) ? Contexts.NONE : contexts;
  }

  public Gateway gateway() {
    return gateway;
  }

  public ValueCodec values() {
    return host.values();
  }

  public Archive archive() {
    return archive;
  }

  public Store store() {
    return plugin.store();
  }
}
