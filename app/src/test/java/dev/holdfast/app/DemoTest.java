package dev.holdfast.app;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class DemoTest {
  @Test
  void everyDemoHolds() {
    Cli.Run demo = Cli.run("demo");
    assertThat(demo.out())
        .doesNotContain("FAIL")
        .contains(
            "15 turns",
            "12 deliveries and 0 duplicates",
            "snapshot of turn 5 and folded turns 6 to 12",
            "now says 1008",
            "went out are [1000]");
    assertThat(demo.status()).isZero();
  }
}
