package dev.holdfast.faults.kit;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.typesafe.config.Config;
import dev.holdfast.faults.storage.StorageFaults;
import dev.holdfast.guard.receipt.Receipt;
import dev.holdfast.persistence.Access;
import dev.holdfast.persistence.Store;
import dev.holdfast.persistence.StoreSettings;
import dev.holdfast.persistence.StoredReceipt;
import dev.holdfast.persistence.StreamInfo;
import dev.holdfast.session.Agent;
import dev.holdfast.session.AgentDefinition;
import dev.holdfast.session.Calls;
import dev.holdfast.session.Holdfast;
import dev.holdfast.session.HoldfastSetup;
import dev.holdfast.session.Resolution;
import dev.holdfast.session.ScheduleStatus;
import dev.holdfast.session.Session;
import dev.holdfast.session.SessionId;
import dev.holdfast.session.SessionStatus;
import dev.holdfast.session.Sessions;
import dev.holdfast.session.archive.Archive;
import dev.holdfast.session.archive.PendingCall;
import dev.holdfast.session.internal.json.ValueCodec;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.h2.jdbcx.JdbcConnectionPool;
import org.jspecify.annotations.Nullable;

/**
 * One world for agents to run in: a store, a node, a clock that stands still, and tools. Drive it
 * from one thread.
 */
public final class Scenario {
  private final Config config;
  private final HoldfastSetup setup;
  private final ManualClock clock;

  /** Ahead of {@link #clock} by the back-offs that were skipped, which differ from run to run. */
  private final ManualClock nodeClock;

  private final ShortBackoffs backoffs;
  private final ScratchStore scratch = ScratchStore.create();
  private final Store observer;
  private final Archive archive;
  private final ValueCodec codec;
  private final Supplier<CrashSwitch> crashSwitches;
  private final Map<String, Supplier<? extends AgentDefinition<?, ?>>> deployed =
      new LinkedHashMap<>();
  private final Map<String, Sessions<?, ?>> registered = new ConcurrentHashMap<>();
  private final Map<SessionId, TestSession<?, ?>> sessions = new LinkedHashMap<>();
  private final List<ScriptedTool<?, ?>> tools = new ArrayList<>();
  private final Map<String, Interception.Sent> sent = new ConcurrentHashMap<>();
  private final Set<String> caughtInFlight = new HashSet<>();
  private final List<CompletableFuture<?>> dying = new ArrayList<>();
  private final List<JdbcConnectionPool> databases = new ArrayList<>();
  private KitNode node;

  Scenario(Config config, HoldfastSetup setup, Instant start, Supplier<CrashSwitch> crashSwitches) {
    this.config = config;
    this.clock = new ManualClock(start);
    this.nodeClock = new ManualClock(start);
    this.setup = setup.withClock(nodeClock);
    this.crashSwitches = crashSwitches;
    this.codec = new ValueCodec(setup.jacksonModules(), Integer.MAX_VALUE);
    this.observer = Store.open(StoreSettings.at(scratch.location()), Access.READ);
    this.archive = new Archive(observer, setup);
    this.backoffs = new ShortBackoffs(observer, archive, nodeClock);
    this.node = new KitNode(scratch, crashSwitches.get(), config, this.setup);
  }

  /**
   * A receiver that answers from {@code script}. Unless told to honour keys, it performs all that
   * reaches it.
   */
  public <I, O> ScriptedTool<I, O> tool(String name, Calls.Step<I, O> script) {
    ScriptedTool<I, O> tool = new ScriptedTool<>(name, script);
    tools.add(tool);
    return tool;
  }

  /**
   * Deploys an agent, and gives its session named {@code test}. {@code agent} is asked again after
   * each crash, so that the agent's fields are lost too. Deploying a name again replaces its code,
   * by way of a crash.
   */
  public <I, O> TestSession<I, O> deploy(
      String name, Class<I> requestType, Class<O> replyType, Supplier<Agent<I, O>> agent) {
    return deploy(() -> AgentDefinition.of(name, requestType, replyType, agent.get()));
  }

  public <I, O> TestSession<I, O> deploy(Supplier<AgentDefinition<I, O>> definition) {
    AgentDefinition<I, O> first = definition.get();
    if (deployed.put(first.name(), definition) == null) {
      register(first);
    } else {
      crash();
    }
    return session(new SessionId(first.name(), "test"));
  }

  /** Moves the clock, and lets the sessions whose timers fire run until they end or wait again. */
  public void advance(Duration duration) {
    clock.advance(duration);
    nodeClock.advance(duration);
    settle();
  }

  public Instant now() {
    return clock.instant();
  }

  /**
   * Makes an H2 database in memory for {@link Calls#transaction}, with these statements run. It
   * outlives crashes.
   */
  public DataSource database(String... statements) {
    JdbcConnectionPool pool =
        JdbcConnectionPool.create("jdbc:h2:mem:application-" + UUID.randomUUID(), "", "");
    databases.add(pool);
    try (Connection connection = pool.getConnection();
        Statement statement = connection.createStatement()) {
      for (String sql : statements) {
        statement.execute(sql);
      }
    } catch (SQLException e) {
      throw new IllegalArgumentException("The database could not be set up", e);
    }
    return pool;
  }

  /** Kills the node where it stands, and starts another on the same store. */
  public void crash() {
    node.crashSwitch.cut();
    revive();
  }

  public List<ScheduleStatus> schedules() {
    return call(() -> holdfast().schedules().list());
  }

  /** The store, read from outside the node. */
  public Archive archive() {
    return archive;
  }

  /** The node that is alive now. */
  public Holdfast holdfast() {
    return node.embedded.holdfast();
  }

  /** For damaging the store. Close it after use. */
  public StorageFaults storageFaults() {
    return StorageFaults.open(scratch.location());
  }

  /** Receipts for damage in storage and in memory, newest first. */
  public List<Receipt> receipts() {
    return observer.receipts(null, Long.MAX_VALUE, Integer.MAX_VALUE).stream()
        .map(StoredReceipt::receipt)
        .toList();
  }

  KitNode node() {
    return node;
  }

  @SuppressWarnings("unchecked") // An agent's name stands for its types.
  <I, O> TestSession<I, O> session(SessionId id) {
    return (TestSession<I, O>) sessions.computeIfAbsent(id, unknown -> new TestSession<>(this, id));
  }

  @SuppressWarnings("unchecked") // An agent's name stands for its types.
  <I, O> Session<I, O> handle(SessionId id) {
    return (Session<I, O>) requireNonNull(registered.get(id.agent())).get(id.name());
  }

  /** Calls the node as a client does: again, if the node died before it answered. */
  <T> T call(Supplier<CompletionStage<T>> request) {
    while (true) {
      CompletableFuture<T> answer = request.get().toCompletableFuture();
      TestWaits.until("an answer", () -> answer.isDone() || node.crashSwitch.isCut());
      if (!node.crashSwitch.isCut() || (answer.isDone() && !answer.isCompletedExceptionally())) {
        return TestWaits.result(answer);
      }
      revive();
    }
  }

  /**
   * Waits until no session can go on by itself. It only reads the store, so a turn must resume
   * unattended.
   */
  void settle() {
    TestWaits.until(
        "the sessions to end their turns or to wait",
        () -> {
          boolean settled = backoffs.soon().stream().allMatch(this::isSettled);
          if (node.crashSwitch.isCut()) {
            revive();
            return false;
          }
          return settled && !resolveOneDoubt();
        });
  }

  List<PendingCall> pending(SessionId id) {
    return archive
            .find(id)
            .filter(summary ->
                summary.status() != SessionStatus.ERASED
                    && summary.status() != SessionStatus.QUARANTINED)
            .isPresent()
        ? archive.stateAt(id, Long.MAX_VALUE).pending()
        : List.of();
  }

  /** All that can be seen from outside, under headings, each a list of lines. */
  Map<String, List<String>> outcome() {
    Map<String, List<String>> outcome = new LinkedHashMap<>();
    everySession().forEach(id -> session(id).describe(outcome, this::json));
    // Sorted, because parallel branches have no order.
    outcome.put(
        "effects",
        sent.values().stream()
            .map(effect -> effect.name() + " " + effect.input())
            .sorted()
            .toList());
    tools.forEach(tool ->
        outcome.merge(
            "what tool " + tool + " performed",
            tool.performed().stream().map(this::json).sorted().toList(),
            (one, other) -> Stream.concat(one.stream(), other.stream()).toList()));
    return outcome;
  }

  /** Completes when the last of its nodes is gone. */
  CompletableFuture<?> close() {
    dying.add(node.kill());
    backoffs.close();
    observer.close();
    return CompletableFuture.allOf(dying.toArray(CompletableFuture<?>[]::new))
        .whenComplete((gone, failure) -> {
          scratch.close();
          databases.forEach(JdbcConnectionPool::dispose);
        });
  }

  private boolean isSettled(StreamInfo stream) {
    return SessionStatus.DIVERGED.label().equals(stream.status().label())
        || SessionId.ofStream(stream.id())
            .map(id ->
                requireNonNull(stream.status().wakeAt()).isAfter(nodeClock.instant())
                    && backoffs.first(id, stream.lastSequence()).isEmpty())
            .orElse(true);
  }

  /** Those that a test has named, and those that turns and schedules have begun. */
  private Set<SessionId> everySession() {
    deployed
        .keySet()
        .forEach(agent -> archive.forEach(null, agent + "/", summary -> session(summary.id())));
    return sessions.keySet();
  }

  private void revive() {
    dying.add(node.kill());
    if (node.crashSwitch.isUnderCrashTest()) {
      TestWaits.until(
          "the calls that were in flight at the crash", () -> !node.crashSwitch.hasCallsInFlight());
      everySession().stream()
          .flatMap(id -> pending(id).stream())
          .filter(call -> call.kind() == PendingCall.Kind.EFFECT && call.doubt() == null)
          .forEach(call -> caughtInFlight.add(call.key()));
    }
    node = new KitNode(scratch, crashSwitches.get(), config, setup);
    deployed.values().forEach(definition -> register(definition.get()));
  }

  private void register(AgentDefinition<?, ?> definition) {
    registered.put(
        definition.name(),
        holdfast()
            .register(
                Interception.of(
                    definition,
                    new Interception.Context(
                        node.crashSwitch, sent, this::json, clock, definition.clean()))));
  }

  /** Plays the operator, who looks up what became of an effect that the crash left in doubt. */
  private boolean resolveOneDoubt() {
    for (SessionId id : caughtInFlight.isEmpty() ? Set.<SessionId>of() : everySession()) {
      for (PendingCall call : pending(id)) {
        if (call.doubt() != null && caughtInFlight.remove(call.key())) {
          Interception.Sent seen = sent.get(call.key());
          Resolution truth = seen == null ? new Resolution.NotPerformed() : seen.truth();
          // With no truth to tell, it would be in doubt without the crash too.
          if (truth != null) {
            call(
                () -> node.operations().resolve(id, call.id(), truth, Interception.CRASH_OPERATOR));
          }
          return true;
        }
      }
    }
    return false;
  }

  private String json(@Nullable Object value) {
    try {
      return new String(codec.encodeArguments("a tool", value).read(), UTF_8);
    } catch (IllegalArgumentException e) {
      return String.valueOf(value);
    }
  }
}
