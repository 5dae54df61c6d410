package dev.holdfast.app;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

class DemoTest {
  @Test
  void aFlipInTheFileIsRepaired() {
    Cli.Run demo = Cli.run("demo", "bit-flip");

    assertThat(demo.out()).doesNotContain("FAIL").contains("now says 1008", "went out are [1000]");
    assertThat(demo.status()).isZero();
  }

  @Test
  @Tag("long")
  void everyDemoHolds() {
    Cli.Run demo = Cli.run("demo");
    assertThat(demo.out())
        .doesNotContain("FAIL")
        .contains(
            "now says 1008",
            "went out are [1000]",
            "15 turns",
            "12 deliveries and 0 duplicates",
            "snapshot of turn 5 and folded turns 6 to 12");
    assertThat(demo.status()).isZero();
  }
}
