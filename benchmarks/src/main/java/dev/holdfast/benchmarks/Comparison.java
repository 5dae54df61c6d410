package dev.holdfast.benchmarks;

import java.util.List;
import java.util.concurrent.Callable;
import java.util.stream.IntStream;

/**
 * Two contenders' rates, higher being better.
 *
 * @param ratio ours over the baseline, taken round by round so that drift in the machine cancels
 */
public record Comparison(Spread ours, Spread baseline, Spread ratio, int rounds) {
  /** Runs them in turn, swapping who goes first. The warm-up rounds are thrown away. */
  public static Comparison alternate(
      int warmUps, int rounds, Callable<Double> ours, Callable<Double> baseline) throws Exception {
    List<Callable<Double>> contenders = List.of(ours, baseline);
    double[][] rates = new double[2][rounds];
    for (int round = -warmUps; round < rounds; round++) {
      for (int turn = 0; turn < 2; turn++) {
        int who = Math.floorMod(round + turn, 2);
        double rate = contenders.get(who).call();
        if (round >= 0) {
          rates[who][round] = rate;
        }
      }
    }
    double[] ratios =
        IntStream.range(0, rounds).mapToDouble(i -> rates[0][i] / rates[1][i]).toArray();
    return new Comparison(Spread.of(rates[0]), Spread.of(rates[1]), Spread.of(ratios), rounds);
  }

  /** How many of {@code units} a second {@code work} did. */
  public static double rate(long units, Runnable work) {
    long start = System.nanoTime();
    work.run();
    return units * 1e9 / (System.nanoTime() - start);
  }
}
