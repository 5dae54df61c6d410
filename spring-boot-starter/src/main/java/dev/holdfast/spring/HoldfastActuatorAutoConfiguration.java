package dev.holdfast.spring;

import dev.holdfast.session.EmbeddedHoldfast;
import dev.holdfast.session.Readiness;
import dev.holdfast.session.metrics.SessionMetrics;
import io.micrometer.core.instrument.binder.MeterBinder;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingClass;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/**
 * The node's health and metrics. Boot 3 and Boot 4 have their health types in different packages.
 */
@AutoConfiguration(after = HoldfastAutoConfiguration.class)
@ConditionalOnBean(EmbeddedHoldfast.class)
public final class HoldfastActuatorAutoConfiguration {
  HoldfastActuatorAutoConfiguration() {}

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(MeterBinder.class)
  static final class Metrics {
    @Bean
    MeterBinder holdfastMetrics(EmbeddedHoldfast node) {
      return new SessionMetrics(
          node.system(),
          node.system().settings().config().getDuration("holdfast.metrics-interval"));
    }
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(name = "org.springframework.boot.actuate.health.HealthIndicator")
  static final class HealthOnBoot3 {
    @Bean
    org.springframework.boot.actuate.health.HealthIndicator holdfastHealthIndicator(
        EmbeddedHoldfast node) {
      Readiness readiness = new Readiness(node.system());
      return () ->
          readiness
              .trouble()
              .toCompletableFuture()
              .join()
              .map(why ->
                  org.springframework.boot.actuate.health.Health.down().withDetail("reason", why))
              .orElseGet(org.springframework.boot.actuate.health.Health::up)
              .build();
    }
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(name = "org.springframework.boot.health.contributor.HealthIndicator")
  @ConditionalOnMissingClass("org.springframework.boot.actuate.health.HealthIndicator")
  static final class HealthOnBoot4 {
    @Bean
    org.springframework.boot.health.contributor.HealthIndicator holdfastHealthIndicator(
        EmbeddedHoldfast node) {
      Readiness readiness = new Readiness(node.system());
      return () ->
          readiness
              .trouble()
              .toCompletableFuture()
              .join()
              .map(why ->
                  org.springframework.boot.health.contributor.Health.down()
                      .withDetail("reason", why))
              .orElseGet(org.springframework.boot.health.contributor.Health::up)
              .build();
    }
  }
}
