package dev.holdfast.spring;

import dev.holdfast.faults.kit.HoldfastKit;
import dev.holdfast.session.HoldfastSetup;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.springframework.context.annotation.Bean;
import org.springframework.core.env.Environment;
import org.springframework.test.context.junit.jupiter.SpringExtension;

/** The kit, with the application's own Jackson modules, context and settings for sessions. */
final class KitConfiguration {
  @Bean
  HoldfastKit holdfastKit(Environment environment, HoldfastSetup setup) {
    return new HoldfastKit(Settings.read(environment).withOnlyPath("holdfast.sessions"), setup);
  }

  /** Gives each test an empty store. */
  static final class Cleanup implements AfterEachCallback {
    @Override
    public void afterEach(ExtensionContext context) {
      SpringExtension.getApplicationContext(context).getBean(HoldfastKit.class).afterEach(context);
    }
  }
}
