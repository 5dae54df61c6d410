package dev.holdfast.spring;

import com.fasterxml.jackson.databind.Module;
import com.typesafe.config.Config;
import dev.holdfast.operator.Authenticator;
import dev.holdfast.persistence.StoreSetup;
import dev.holdfast.session.ContextCarrier;
import dev.holdfast.session.EmbeddedHoldfast;
import dev.holdfast.session.Holdfast;
import dev.holdfast.session.HoldfastSetup;
import dev.holdfast.session.Tracing;
import dev.holdfast.session.Transactions;
import dev.holdfast.session.tracing.OpenTelemetryTracing;
import io.opentelemetry.api.OpenTelemetry;
import java.util.Optional;
import javax.sql.DataSource;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.env.Environment;
import org.springframework.jdbc.datasource.DataSourceUtils;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.support.TransactionTemplate;

/**
 * One node, which hosts the application's {@link AgentBeans}. A bean of the application's own takes
 * the place of any of these.
 */
@AutoConfiguration
public final class HoldfastAutoConfiguration {
  HoldfastAutoConfiguration() {}

  @Bean
  @ConditionalOnMissingBean
  HoldfastSetup holdfastSetup(
      ObjectProvider<Module> modules,
      ObjectProvider<ContextCarrier> carriers,
      ObjectProvider<TracingSource> tracing) {
    HoldfastSetup setup =
        tracing.stream()
            .flatMap(source -> source.tracing().stream())
            .findFirst()
            .map(HoldfastSetup.defaults()::withTracing)
            .orElseGet(HoldfastSetup::defaults);
    for (Module module : modules.orderedStream().toList()) {
      setup = setup.withJacksonModule(module);
    }
    for (ContextCarrier carrier : carriers.orderedStream().toList()) {
      setup = carrier instanceof Tracing own ? setup.withTracing(own) : setup.withContext(carrier);
    }
    return setup;
  }

  @Bean
  @ConditionalOnMissingBean
  EmbeddedHoldfast holdfastNode(
      Environment environment,
      HoldfastSetup setup,
      ObjectProvider<StoreSetup> store,
      ObjectProvider<DataSource> sources) {
    Config settings = Settings.read(environment);
    Optional<StoreSetup> database = ApplicationDatabase.forStore(settings, sources);
    StoreSetup own = store.getIfAvailable(() -> StoreSetup.adjusting(same -> same));
    return EmbeddedHoldfast.start(
        Settings.ofNode(settings),
        setup,
        StoreSetup.adjusting(
            given -> own.adjust(database.map(chosen -> chosen.adjust(given)).orElse(given))));
  }

  @Bean
  @ConditionalOnMissingBean
  Holdfast holdfast(EmbeddedHoldfast node) {
    return node.holdfast();
  }

  @Bean
  AgentBeans holdfastAgents(ConfigurableListableBeanFactory beans) {
    return new AgentBeans(beans);
  }

  @Bean
  NodeLifecycle holdfastLifecycle(
      EmbeddedHoldfast node, AgentBeans agents, Optional<Authenticator> authenticator) {
    return new NodeLifecycle(node, agents, authenticator);
  }

  /** Empty if the application has no tracer. */
  record TracingSource(Optional<Tracing> tracing) {}

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(OpenTelemetry.class)
  static final class WithOpenTelemetry {
    @Bean
    TracingSource holdfastTracing(ObjectProvider<OpenTelemetry> telemetry) {
      return new TracingSource(
          Optional.ofNullable(telemetry.getIfUnique()).map(OpenTelemetryTracing::new));
    }
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(DataSourceUtils.class)
  static final class WithJdbc {
    /**
     * Work inside it joins through Spring, as with {@code @Transactional} or a {@code JdbcClient}.
     */
    @Bean
    @ConditionalOnMissingBean
    Transactions holdfastTransactions(
        ObjectProvider<PlatformTransactionManager> manager, ObjectProvider<DataSource> source) {
      return Transactions.managedBy(work ->
          new TransactionTemplate(manager.getObject())
              .executeWithoutResult(
                  _ -> work.accept(DataSourceUtils.getConnection(source.getObject()))));
    }
  }
}
