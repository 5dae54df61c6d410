package dev.holdfast.benchmarks.effects;

import dev.holdfast.benchmarks.Check;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Collectors;
import org.HdrHistogram.ConcurrentHistogram;
import org.HdrHistogram.Histogram;

/** Clients that each send their next turn as soon as the last is answered. */
final class Load implements AutoCloseable {
  private static final AtomicLong REQUESTS = new AtomicLong();

  private final Runner runner;
  private final int clients;
  private final ExecutorService threads;

  Load(Runner runner, int clients) {
    this.runner = runner;
    this.clients = clients;
    threads = Executors.newFixedThreadPool(clients);
  }

  /**
   * What one round did. Times are those of whole turns; allocation and the first CPU figure are the
   * whole JVM's.
   */
  record Round(
      List<Integer> turns,
      long effects,
      double perSecond,
      double p50Millis,
      double p99Millis,
      double allocatedPerEffect,
      double cpuMicrosPerEffect,
      double serverMicrosPerEffect) {}

  /** Starts turns for {@code length}, and counts the time until the last has ended. */
  Round round(String prefix, Duration length) throws InterruptedException, ExecutionException {
    Histogram nanos = new ConcurrentHistogram(TimeUnit.HOURS.toNanos(1), 3);
    long calls = runner.calls();
    long allocated = allocatedBytes();
    long cpu = cpuNanos();
    Map<ProcessHandle, Long> server = serverCpuNanos();
    long start = System.nanoTime();
    List<Future<Integer>> running = new ArrayList<>();
    for (int client = 0; client < clients; client++) {
      String name = prefix + client;
      running.add(threads.submit(() -> play(name, start + length.toNanos(), nanos)));
    }
    List<Integer> turns = new ArrayList<>();
    for (Future<Integer> client : running) {
      turns.add(client.get());
    }
    long took = System.nanoTime() - start;
    long effects = nanos.getTotalCount() * Runner.CALLS;
    Check.equal("Calls of the tool", runner.calls() - calls, effects);
    return new Round(
        turns,
        effects,
        effects * 1e9 / took,
        nanos.getValueAtPercentile(50) / 1e6,
        nanos.getValueAtPercentile(99) / 1e6,
        (double) (allocatedBytes() - allocated) / effects,
        (cpuNanos() - cpu) / 1e3 / effects,
        serverCpuNanos().entrySet().stream()
                .mapToLong(
                    process -> process.getValue() - server.getOrDefault(process.getKey(), 0L))
                .filter(nanosUsed -> nanosUsed > 0)
                .sum()
            / 1e3
            / effects);
  }

  private int play(String client, long until, Histogram nanos) {
    long now = System.nanoTime();
    int turns = 0;
    do {
      long sent = now;
      int length = runner.turn(client, "request-" + REQUESTS.incrementAndGet());
      Check.equal("Bytes of results", length, Runner.CALLS * Runner.RESULT_BYTES);
      now = System.nanoTime();
      nanos.recordValue(now - sent);
      turns++;
    } while (now - until < 0);
    return turns;
  }

  /** Counts threads that have ended too. */
  private static long allocatedBytes() {
    return ManagementFactory.getPlatformMXBean(com.sun.management.ThreadMXBean.class)
        .getTotalThreadAllocatedBytes();
  }

  /** Of each PostgreSQL process on this machine. One that ends within a round is missed. */
  private static Map<ProcessHandle, Long> serverCpuNanos() {
    return ProcessHandle.allProcesses()
        .filter(process ->
            process.info().command().filter(command -> command.contains("postgres")).isPresent())
        .collect(
            Collectors.toMap(
                process -> process,
                process -> process.info().totalCpuDuration().orElse(Duration.ZERO).toNanos()));
  }

  private static long cpuNanos() {
    return ProcessHandle.current().info().totalCpuDuration().orElseThrow().toNanos();
  }

  @Override
  public void close() {
    threads.shutdownNow();
  }
}
