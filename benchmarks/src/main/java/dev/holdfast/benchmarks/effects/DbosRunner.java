package dev.holdfast.benchmarks.effects;

import com.zaxxer.hikari.HikariDataSource;
import dev.dbos.transact.DBOS;
import dev.dbos.transact.config.DBOSConfig;
import dev.dbos.transact.context.WorkflowOptions;
import dev.dbos.transact.workflow.Workflow;
import dev.holdfast.persistence.testing.TestDatabase;

/** Each turn is a workflow, run on its caller's thread, and each call a step. */
public final class DbosRunner extends Runner {
  private static final int POOL_SIZE = Integer.getInteger("dbos.pool-size", 10);

  private final HikariDataSource pool = new HikariDataSource();
  private final DBOS dbos;
  private final Work work;

  DbosRunner(TestDatabase database) {
    super(database);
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
    dbos.launch();
  }

  /** Public, since DBOS calls it by reflection. */
  public interface Work {
    int run(int calls);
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
  }

  @Override
  @SuppressWarnings("try") // The guard only scopes the workflow's id.
  int turn(String client, String requestId) {
    try (var unused = new WorkflowOptions(client + "/" + requestId).setContext()) {
      return work.run(CALLS);
    }
  }

  @Override
  public void close() {
    dbos.close();
    pool.close();
  }
}
