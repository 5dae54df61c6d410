package dev.holdfast.persistence.internal.dispatch;

import com.typesafe.config.Config;
import java.util.concurrent.ThreadFactory;
import org.apache.pekko.dispatch.DispatcherPrerequisites;
import org.apache.pekko.dispatch.ExecutorServiceConfigurator;
import org.apache.pekko.dispatch.ExecutorServiceFactory;
import org.apache.pekko.dispatch.ForkJoinExecutorConfigurator;

/** Makes the executor of {@code holdfast.dispatcher}, around Pekko's own fork-join pool. */
public final class ErrandExecutorConfigurator extends ExecutorServiceConfigurator {
  private final ExecutorServiceConfigurator pools;

  public ErrandExecutorConfigurator(Config config, DispatcherPrerequisites prerequisites) {
    super(config, prerequisites);
    pools = new ForkJoinExecutorConfigurator(config.getConfig("fork-join-executor"), prerequisites);
  }

  @Override
  public ExecutorServiceFactory createExecutorServiceFactory(String id, ThreadFactory threads) {
    ExecutorServiceFactory factory = pools.createExecutorServiceFactory(id, threads);
    return () -> new ErrandExecutor(factory.createExecutorService());
  }
}
