package dev.holdfast.faults.cluster.node;

import static java.util.Objects.requireNonNull;

import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BiConsumer;
import java.util.function.LongFunction;
import org.slf4j.LoggerFactory;

/** The run's end of one node. */
public final class NodeProcess {
  private final int index;
  private final String host;
  private final int port;
  private final Process process;
  private final Pipe pipe;

  /** Writes to a frozen node may block, and must not hold up the caller. */
  private final ExecutorService writer = Executors.newSingleThreadExecutor();

  private final AtomicLong ids = new AtomicLong();
  private final Map<Long, CompletableFuture<Report.Reply>> calls = new ConcurrentHashMap<>();
  private final Set<Report.Member> heard = ConcurrentHashMap.newKeySet();
  private final CompletableFuture<Boolean> silent = new CompletableFuture<>();

  NodeProcess(int index, String host, int port, Process process) {
    this.index = index;
    this.host = host;
    this.port = port;
    this.process = process;
    this.pipe = new Pipe(process.getInputStream(), process.getOutputStream());
  }

  void listen(BiConsumer<NodeProcess, Report> listener) {
    new Thread(
            () -> {
              try {
                for (Report report = pipe.receive(Report.class);
                    report != null;
                    report = pipe.receive(Report.class)) {
                  if (report instanceof Report.Reply reply) {
                    requireNonNull(calls.remove(reply.id())).complete(reply);
                  } else {
                    listener.accept(this, report);
                  }
                  if (report instanceof Report.Member member) {
                    heard.add(member);
                  }
                }
              } finally {
                writer.shutdown();
                silent.complete(true);
                calls.forEach((id, call) -> call.complete(gone(id)));
              }
            },
            "node-" + index)
        .start();
  }

  public int index() {
    return index;
  }

  public String host() {
    return host;
  }

  public int port() {
    return port;
  }

  public ProcessHandle process() {
    return process.toHandle();
  }

  public boolean isRunning() {
    return !silent.isDone();
  }

  /** Whether this node has ever seen {@code member} with {@code status}. */
  public boolean hasSeen(NodeProcess member, String status) {
    return heard.contains(new Report.Member(member.port, status));
  }

  /** An order to a node that has ended is dropped. */
  public void send(Order order) {
    try {
      writer.execute(() -> pipe.send(order));
    } catch (RejectedExecutionException e) {
      LoggerFactory.getLogger(NodeProcess.class).debug("Node {} has ended", index);
    }
  }

  /** Sends an order under a new id. If the node ends first, the reply is a failure. */
  public CompletableFuture<Report.Reply> call(LongFunction<Order> order) {
    long id = ids.incrementAndGet();
    CompletableFuture<Report.Reply> reply = new CompletableFuture<>();
    calls.put(id, reply);
    send(order.apply(id));
    if (!isRunning()) {
      reply.complete(gone(id));
    }
    return reply;
  }

  /** SIGKILL. Returns when the process is gone and all that it had written has been read. */
  public void kill() {
    process.toHandle().destroyForcibly();
    process.onExit().join();
    silent.join();
  }

  private static Report.Reply gone(long id) {
    return Report.Reply.failed(id, "the node ended");
  }
}
