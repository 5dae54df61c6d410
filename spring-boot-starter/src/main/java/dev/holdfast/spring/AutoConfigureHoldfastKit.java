package dev.holdfast.spring;

import java.lang.annotation.ElementType;
import java.lang.annotation.Inherited;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.context.annotation.Import;
import org.springframework.test.context.TestPropertySource;

/**
 * For a {@code SpringBootTest}, with {@code dev.holdfast:fault-injection} on its class path. The
 * application's node gets a store in memory. The test can inject a {@code HoldfastKit}, and deploy
 * the {@link AgentBeans} on its scenarios.
 */
@Target(ElementType.TYPE)
@Retention(RetentionPolicy.RUNTIME)
@Inherited
@Import(KitConfiguration.class)
@ExtendWith(KitConfiguration.Cleanup.class)
@TestPropertySource(
    properties = {
      "holdfast.store.url=jdbc:h2:mem:holdfast-${random.uuid}",
      "holdfast.mirror.url=",
      "holdfast.cluster.seeds=",
      "holdfast.console.enabled=false"
    })
public @interface AutoConfigureHoldfastKit {}
