package dev.holdfast.benchmarks;

/** A group of measurements. Add one to {@link Main}. */
@FunctionalInterface
public interface Suite {
  void measure(Run run) throws Exception;
}
