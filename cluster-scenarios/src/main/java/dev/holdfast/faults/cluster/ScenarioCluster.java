package dev.holdfast.faults.cluster;

import static java.util.Objects.requireNonNull;

import com.typesafe.config.Config;
import com.typesafe.config.ConfigFactory;
import dev.holdfast.faults.cluster.checker.Checker;
import dev.holdfast.faults.cluster.checker.Judgement;
import dev.holdfast.faults.cluster.faults.DatabaseServer;
import dev.holdfast.faults.cluster.history.History;
import dev.holdfast.faults.cluster.history.Observation.Asked;
import dev.holdfast.faults.cluster.history.Observation.Noted;
import dev.holdfast.faults.cluster.history.Observation.Resolved;
import dev.holdfast.faults.cluster.history.Observation.Seen;
import dev.holdfast.faults.cluster.history.Recorder;
import dev.holdfast.faults.cluster.node.Moment;
import dev.holdfast.faults.cluster.node.NodeProcess;
import dev.holdfast.faults.cluster.node.Nodes;
import dev.holdfast.faults.cluster.node.Order;
import dev.holdfast.faults.cluster.node.Report;
import dev.holdfast.persistence.Access;
import dev.holdfast.persistence.Store;
import dev.holdfast.persistence.StoreException;
import dev.holdfast.persistence.StoreLocation;
import dev.holdfast.persistence.StoreSettings;
import dev.holdfast.persistence.concurrent.Waiting;
import dev.holdfast.session.SessionException;
import dev.holdfast.session.SessionId;
import dev.holdfast.session.SessionStatus;
import dev.holdfast.session.archive.Archive;
import dev.holdfast.session.archive.PendingCall;
import dev.holdfast.session.archive.StateAt;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/** All that one run owns: new databases, the nodes, the receiver, an operator, and the history. */
public final class ScenarioCluster implements AutoCloseable {
  /** A node that is held at a moment, and the session whose effect it is sending, if any. */
  public record Hold(NodeProcess node, String session) {}

  private static final long WATCH_MILLIS = 150;

  private final Recorder recorder = new Recorder();
  private final Receiver receiver = new Receiver(recorder);
  private final Clients clients = new Clients(recorder);
  private final Map<Moment, Hold> holds = new ConcurrentHashMap<>();
  private final Set<String> resolved = new HashSet<>();
  private final Set<String> resolving = ConcurrentHashMap.newKeySet();
  private final ScheduledExecutorService watcher = Executors.newSingleThreadScheduledExecutor();
  private final Config databases;
  private final Store store;
  private final Rows rows;
  private final Damages damages;
  private final Nodes nodes;
  private final Path folder;
  private volatile @Nullable NodeProcess suspect;

  /** Logs, the history and its timeline go to {@code folder}. */
  public ScenarioCluster(DatabaseServer primary, DatabaseServer mirror, Path folder)
      throws IOException {
    this.folder = Files.createDirectories(folder);
    String storeUrl = primary.newDatabase();
    String mirrorUrl = mirror.newDatabase();
    databases =
        ConfigFactory.parseMap(
            Map.of("holdfast.store.url", storeUrl, "holdfast.mirror.url", mirrorUrl));
    StoreSettings settings = StoreSettings.at(StoreLocation.of(storeUrl));
    Store.open(settings, Access.CREATE).close();
    // Read-only, so that observing cannot quarantine or repair anything.
    store = Store.open(settings, Access.READ);
    rows = new Rows(storeUrl);
    damages = new Damages(recorder, storeUrl, mirrorUrl);
    nodes = new Nodes(folder, this::hear);
    var _ = watcher.scheduleWithFixedDelay(this::watch, 0, WATCH_MILLIS, TimeUnit.MILLISECONDS);
  }

  public Recorder recorder() {
    return recorder;
  }

  public Clients clients() {
    return clients;
  }

  public Damages damages() {
    return damages;
  }

  public Nodes nodes() {
    return nodes;
  }

  /** {@code settings} override the scenarios' own. */
  public List<NodeProcess> startCluster(
      int size, Class<?> main, String settings, boolean ownAddresses) throws IOException {
    List<String> options = new ArrayList<>(Nodes.LIGHT);
    Pattern.compile(" ")
        .splitAsStream(System.getProperty("holdfast.node-options", ""))
        .filter(option -> !option.isEmpty())
        .forEach(options::add);
    return nodes.startCluster(
        size,
        new Nodes.Launch(
            main,
            options,
            ConfigFactory.parseString(settings)
                .withFallback(databases)
                .withFallback(ConfigFactory.parseResources(ScenarioCluster.class, "scenario.conf")),
            ownAddresses));
  }

  /** Has every node hold the next thread that reaches {@code moment}. */
  public void arm(Moment moment) {
    nodes.running().forEach(node -> node.send(new Order.Arm(moment)));
  }

  /** Waits for the first node to be held, and lets the others go. */
  public Hold awaitHold(Moment moment) {
    Waiting.until("a node to reach " + moment, () -> holds.containsKey(moment));
    Hold hold = requireNonNull(holds.get(moment));
    nodes.running().stream()
        .filter(node -> !node.equals(hold.node))
        .forEach(node -> node.send(new Order.Release(moment)));
    return hold;
  }

  /** Lets go whatever {@code node} is holding. */
  public void release(NodeProcess node) {
    Arrays.stream(Moment.values()).forEach(moment -> node.send(new Order.Release(moment)));
  }

  /** Keeps the operator away from a node that is about to fail. */
  void suspect(NodeProcess node) {
    suspect = node;
  }

  /**
   * Waits for unfinished turns and repairs, with no client asking. If some remain, the history
   * shows it.
   */
  public boolean settle(Duration limit) {
    clients.stop();
    return Waiting.within(
        limit, () -> damages.allRestored() && rows.isAtRest() && clients.isQuiet());
  }

  /** Kills the nodes, reads the store, judges the history, and writes it out. */
  public Trial finish(String title) throws IOException {
    clients.stop();
    nodes.all().forEach(NodeProcess::kill);
    damages.allRestored();
    damages.recordFinalRows();
    History calls = recorder.history();
    FinalState.record(
        store,
        rows,
        Stream.concat(
                calls.all(Asked.class).stream().map(Asked::session),
                calls.all(Seen.class).stream().map(Seen::session))
            .collect(Collectors.toCollection(TreeSet::new)),
        recorder);
    History history = recorder.history();
    return new Trial(title, history, Checker.check(history), folder).write();
  }

  /** Writes out what was observed by a run that could not go on. It is never valid. */
  public Trial abandon(String title, RuntimeException cause) throws IOException {
    clients.stop();
    nodes.all().forEach(NodeProcess::kill);
    return new Trial(
            title,
            recorder.history(),
            new Judgement(List.of(), List.of("the run broke off: " + cause)),
            folder)
        .write();
  }

  private void hear(NodeProcess node, Report report) {
    if (report instanceof Report.Deliver effect) {
      node.send(receiver.deliver(node.index(), effect));
    } else if (report instanceof Report.LookUp question) {
      node.send(receiver.lookUp(question));
    } else if (report instanceof Report.Held held) {
      holds.putIfAbsent(held.moment(), new Hold(node, held.session()));
      note(node, "held at " + held.moment() + " " + held.session());
    } else if (report instanceof Report.Member member) {
      nodes.all().stream()
          .filter(other -> other.port() == member.port())
          .forEach(other -> note(node, "sees node " + other.index() + " " + member.status()));
    } else if (report instanceof Report.Integrity event) {
      note(node, event.text());
    }
  }

  private void note(NodeProcess node, String text) {
    recorder.add(new Noted(recorder.now(), node.index(), text));
  }

  private void watch() {
    try {
      damages.allRestored();
      Archive archive = new Archive(store);
      archive.forEach(
          SessionStatus.IN_DOUBT,
          "",
          parked -> {
            StateAt state = archive.stateAt(parked.id(), Long.MAX_VALUE);
            state.pending().stream()
                .filter(call -> call.doubt() != null)
                .forEach(call -> resolve(parked.id(), state.sequence(), call));
          });
    } catch (StoreException | SessionException e) {
      LoggerFactory.getLogger(ScenarioCluster.class)
          .debug("The watcher will look again: {}", e.toString());
    }
  }

  /**
   * One word for each time that an effect parks, so that each allows one more delivery and no more.
   */
  private void resolve(SessionId id, long sequence, PendingCall call) {
    String parking = id + " " + sequence;
    if (resolved.add(parking)) {
      recorder.add(new Resolved(recorder.now(), requireNonNull(call.key())));
    } else if (resolving.contains(parking)) {
      return;
    }
    nodes.running().stream()
        .filter(node -> !node.equals(suspect))
        .findFirst()
        .ifPresent(node -> {
          resolving.add(parking);
          var _ =
              node.call(order -> new Order.Resolve(order, id.name(), call.id()))
                  .thenAccept(reply -> {
                    if (reply.failure() != null) {
                      resolving.remove(parking);
                    }
                  });
        });
  }

  @Override
  public void close() {
    try {
      clients.stop();
    } finally {
      nodes.close();
      watcher.shutdown();
      Waiting.within(Waiting.LIMIT, watcher::isTerminated);
      damages.close();
      rows.close();
      store.close();
    }
  }
}
