package dev.holdfast.example;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.faults.kit.HoldfastKit;
import dev.holdfast.faults.kit.TestSession;
import dev.holdfast.spring.AgentBeans;
import dev.holdfast.spring.AutoConfigureHoldfastKit;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.context.SpringBootTest;

/** The application's own beans, under the test kit. */
@SpringBootTest(properties = {"payments.file=target/payments.txt", "payments.delay-millis=0"})
@AutoConfigureHoldfastKit
class SupportTest {
  @Autowired HoldfastKit kit;
  @Autowired AgentBeans agents;

  @Test
  @Tag("long")
  void aRefundEndsTheSameWhereverItCrashes() throws Exception {
    List<String> boundaries =
        kit.crashEverywhere(scenario -> {
          TestSession<String, String> session =
              scenario.deploy(() -> agents.definition("supportAgent", String.class, String.class));
          assertThat(session.send("Refund A-17").reply()).isEqualTo("Order A-17 is refunded.");
        });

    assertThat(boundaries).anyMatch(boundary -> boundary.contains("after effect refund"));
  }
}
