package dev.holdfast.benchmarks.effects;

import static java.util.Objects.requireNonNull;

import com.zaxxer.hikari.HikariDataSource;
import dev.dbos.transact.DBOS;
import dev.dbos.transact.StartWorkflowOptions;
import dev.dbos.transact.config.DBOSConfig;
import dev.dbos.transact.context.WorkflowOptions;
import dev.dbos.transact.workflow.Queue;
import dev.dbos.transact.workflow.Workflow;
import dev.dbos.transact.workflow.WorkflowHandle;
import dev.dbos.transact.workflow.WorkflowStatus;
import dev.holdfast.persistence.concurrent.Waiting;
import dev.holdfast.persistence.testing.TestDatabase;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.IntStream;

/** Each turn is a workflow, run on its caller's thread, and each call a step. */
public final class DbosRunner extends Runner {
  private static final int POOL_SIZE = Integer.getInteger("dbos.pool-size", 10);

  /** By default DBOS looks at a queue, and for a result, once a second. */
  private static final Duration POLL = Duration.ofMillis(10);

  private static final Queue QUEUE = new Queue("requests").withPollingInterval(POLL);

  private final Map<String, CompletableFuture<Boolean>> ran = new ConcurrentHashMap<>();

  private final Shape shape;
  private final HikariDataSource pool = new HikariDataSource();
  private final DBOS dbos;
  private final Work work;

  DbosRunner(TestDatabase database) {
    this(database, Shape.EFFECTS);
  }

  DbosRunner(TestDatabase database, Shape shape) {
    super(database);
    this.shape = shape;
    // Without this variable or a conductor key, DBOS has no admin server and calls no service.
    if (System.getenv("DBOS__CLOUD") != null) {
      throw new IllegalStateException(
          "Unset DBOS__CLOUD: this benchmark must stay on this machine");
    }
    pool.setJdbcUrl(database.url());
    pool.setMaximumPoolSize(POOL_SIZE);
    pool.addDataSourceProperty("reWriteBatchedInserts", "true");
    dbos = new DBOS(DBOSConfig.defaults("benchmark").withDataSource(pool));
    work = dbos.registerProxy(Work.class, new Steps());
    if (shape == Shape.QUEUED) {
      dbos.registerQueue(QUEUE);
    }
    dbos.launch();
  }

  /** Public, since DBOS calls it by reflection. */
  public interface Work {
    int run(int calls);

    int parent(int children);

    int queued(String id);
  }

  /** The workflow. */
  public final class Steps implements Work {
    @Override
    @Workflow
    public int run(int calls) {
      int length = 0;
      for (int call = 0; call < calls; call++) {
        length += dbos.runStep(() -> tool(), "tool").length();
      }
      return length;
    }

    @Override
    @Workflow
    public int parent(int children) {
      return IntStream.range(0, children).map(child -> work.run(1)).sum();
    }

    @Override
    @Workflow
    public int queued(String id) {
      int length = run(1);
      requireNonNull(ran.get(id)).complete(true);
      return length;
    }
  }

  @Override
  @SuppressWarnings("try") // The guard only scopes the workflow's id.
  int turn(String client, String requestId) {
    if (shape == Shape.QUEUED) {
      return queue(client + "/" + requestId);
    }
    try (var _ = new WorkflowOptions(client + "/" + requestId).setContext()) {
      return shape == Shape.CHILDREN ? work.parent(CALLS) : work.run(CALLS);
    }
  }

  /** A client is told in memory when its workflow has run, so that DBOS is spared its polling. */
  private int queue(String requestId) {
    List<WorkflowHandle<Integer, RuntimeException>> handles = new ArrayList<>();
    for (int call = 0; call < CALLS; call++) {
      String id = requestId + "/" + call;
      ran.put(id, new CompletableFuture<>());
      handles.add(
          dbos.startWorkflow(() -> work.queued(id), new StartWorkflowOptions(id).withQueue(QUEUE)));
    }
    int length = 0;
    for (WorkflowHandle<Integer, RuntimeException> handle : handles) {
      requireNonNull(ran.get(handle.workflowId())).join();
      ran.remove(handle.workflowId());
      WorkflowStatus status = handle.getStatus();
      for (; status.output() == null; status = handle.getStatus()) {
        Waiting.pause(POLL);
      }
      length += (Integer) status.output();
    }
    return length;
  }

  @Override
  public void close() {
    dbos.close();
    pool.close();
  }
}
