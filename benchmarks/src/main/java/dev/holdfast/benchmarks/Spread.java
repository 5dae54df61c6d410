package dev.holdfast.benchmarks;

import java.util.Arrays;

/** The middle and the extremes of some samples. */
public record Spread(double median, double min, double max) {
  public static Spread of(double... samples) {
    double[] sorted = samples.clone();
    Arrays.sort(sorted);
    int count = sorted.length;
    return new Spread(
        (sorted[(count - 1) / 2] + sorted[count / 2]) / 2, sorted[0], sorted[count - 1]);
  }
}
