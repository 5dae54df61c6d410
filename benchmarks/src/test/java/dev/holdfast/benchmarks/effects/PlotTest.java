package dev.holdfast.benchmarks.effects;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.benchmarks.Comparison;
import dev.holdfast.benchmarks.Spread;
import java.util.List;
import org.junit.jupiter.api.Test;

class PlotTest {
  @Test
  void aRateIsDrawnAtTheHeightOfItsLabelWithItsRangeAsAWhisker() {
    String svg =
        new Plot(
                List.of(1, 4),
                List.of(point(Spread.of(1_000)), point(Spread.of(3_000, 4_000, 5_000))))
            .svg();

    assertThat(svg)
        .contains(
            "y='44' text-anchor='end'>5,000<",
            "y='244' text-anchor='end'>1,000<",
            "M70 240L550 90",
            "M550 140V40");
  }

  private static Comparison point(Spread ours) {
    return new Comparison(ours, Spread.of(500), Spread.of(ours.median() / 500), 1);
  }
}
