package dev.holdfast.faults.cluster;

import dev.holdfast.faults.cluster.history.Observation;
import dev.holdfast.faults.cluster.history.Observation.Asked;
import dev.holdfast.faults.cluster.history.Observation.Seen;
import dev.holdfast.faults.cluster.history.Recorder;
import dev.holdfast.faults.cluster.history.Redelivery;
import dev.holdfast.faults.cluster.node.NodeProcess;
import dev.holdfast.faults.cluster.node.Nodes;
import dev.holdfast.faults.cluster.node.Order;
import dev.holdfast.faults.cluster.node.Report;
import dev.holdfast.persistence.concurrent.Waiting;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import java.util.function.Supplier;

/** Makes calls through the nodes, and records each when it ends, however late that is. */
public final class Clients {
  private static final int THREADS = 4;
  private static final List<Redelivery> POLICIES = List.of(Redelivery.values());
  private static final Duration GIVE_UP = Duration.ofMillis(600);
  private static final int MAX_THINK_MILLIS = 120;

  private final Recorder recorder;
  private final List<Thread> threads = new ArrayList<>();
  private final AtomicInteger open = new AtomicInteger();
  private final AtomicInteger acknowledged = new AtomicInteger();
  private volatile boolean stopping;

  Clients(Recorder recorder) {
    this.recorder = recorder;
  }

  /** Completes with whether the turn was acknowledged. */
  public CompletableFuture<Boolean> ask(
      NodeProcess node, String session, String requestId, Redelivery policy) {
    long from = recorder.now();
    return track(
        node.call(id -> new Order.Ask(id, session, requestId, policy, false)),
        reply -> {
          if (reply.failure() == null) {
            acknowledged.incrementAndGet();
          }
          return new Asked(
              from,
              recorder.now(),
              node.index(),
              session,
              requestId,
              reply.turn(),
              reply.failure());
        });
  }

  /** Completes with whether the read was answered. */
  public CompletableFuture<Boolean> read(NodeProcess node, String session) {
    long from = recorder.now();
    return track(
        node.call(id -> new Order.Read(id, session)),
        reply ->
            new Seen(
                from,
                recorder.now(),
                node.index(),
                session,
                reply.begun(),
                reply.ended(),
                reply.failure()));
  }

  /** Makes a call again until it succeeds. */
  public static void insist(String what, Supplier<CompletableFuture<Boolean>> call) {
    Waiting.until(what, () -> succeeds(call.get(), Waiting.LIMIT));
  }

  /** Keeps calling all running nodes, frozen and isolated ones too, until it is stopped. */
  void start(Nodes nodes, List<String> sessions, Random seeds) {
    for (int client = 0; client < THREADS; client++) {
      String name = "c" + client + "-";
      Random random = new Random(seeds.nextLong());
      Thread thread =
          new Thread(
              () -> {
                for (int count = 0; !stopping; count++) {
                  act(nodes, sessions.get(random.nextInt(sessions.size())), name + count, random);
                }
              },
              "client-" + client);
      threads.add(thread);
      thread.start();
    }
  }

  void awaitMoreTurns(int count) {
    int wanted = acknowledged.get() + count;
    Waiting.until(count + " more turns", () -> acknowledged.get() >= wanted);
  }

  void stop() {
    stopping = true;
    Waiting.until("the clients to stop", () -> threads.stream().noneMatch(Thread::isAlive));
  }

  boolean isQuiet() {
    return open.get() == 0;
  }

  private void act(Nodes nodes, String session, String requestId, Random random) {
    // All drawn first, so that what the nodes answer does not change a client's later choices.
    int kind = random.nextInt(10);
    int via = random.nextInt(6);
    Redelivery policy = POLICIES.get(random.nextInt(POLICIES.size()));
    Waiting.pause(Duration.ofMillis(random.nextInt(MAX_THINK_MILLIS)));
    List<NodeProcess> running = nodes.running();
    if (running.isEmpty()) {
      return;
    }
    NodeProcess node = running.get(via % running.size());
    NodeProcess other = running.get((via + 1) % running.size());
    if (kind < 4) {
      succeeds(read(node, session), GIVE_UP);
      return;
    }
    CompletableFuture<Boolean> first = ask(node, session, requestId, policy);
    // Some send a request through two nodes at once, some retry, and some walk away.
    if (kind == 4 || (!succeeds(first, GIVE_UP) && kind < 8)) {
      succeeds(ask(other, session, requestId, policy), GIVE_UP);
    } else if (kind == 9) {
      succeeds(read(other, session), GIVE_UP);
    }
  }

  private CompletableFuture<Boolean> track(
      CompletableFuture<Report.Reply> call, Function<Report.Reply, Observation> observe) {
    CompletableFuture<Boolean> done =
        call.thenApply(reply -> {
          recorder.add(observe.apply(reply));
          return reply.failure() == null;
        });
    open.incrementAndGet();
    return done.whenComplete((succeeded, failure) -> open.decrementAndGet());
  }

  private static boolean succeeds(CompletableFuture<Boolean> call, Duration limit) {
    return call.copy().completeOnTimeout(false, limit.toMillis(), TimeUnit.MILLISECONDS).join();
  }
}
