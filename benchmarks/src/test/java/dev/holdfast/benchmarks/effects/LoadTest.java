package dev.holdfast.benchmarks.effects;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.persistence.testing.TestDatabase;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class LoadTest {
  @Test
  void aRoundCountsEveryClientsTurns() throws Exception {
    Load.Round round = round(Runner.CALLS);

    assertThat(round.turns()).containsExactly(1, 1, 1);
    assertThat(round.effects()).isEqualTo(3 * Runner.CALLS);
  }

  @ParameterizedTest
  @ValueSource(ints = {Runner.CALLS - 1, Runner.CALLS + 1})
  void aRunnerThatSkipsOrRepeatsACallGetsNoFigure(int calls) {
    assertThatThrownBy(() -> round(calls))
        .hasMessage("Calls of the tool: expected 30, but found " + 3 * calls);
  }

  private static Load.Round round(int callsInATurn) throws Exception {
    Runner runner =
        new Runner(TestDatabase.at("jdbc:h2:mem:unused")) {
          @Override
          int turn(String client, String requestId) {
            for (int call = 0; call < callsInATurn; call++) {
              tool();
            }
            return CALLS * RESULT_BYTES;
          }

          @Override
          public void close() {}
        };
    try (Load load = new Load(runner, 3)) {
      return load.round("client-", Duration.ZERO);
    }
  }
}
