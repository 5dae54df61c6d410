package dev.holdfast.benchmarks.breadth;

import dev.holdfast.persistence.testing.Backend;
import dev.holdfast.persistence.testing.TestDatabase;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Map;

/** One walk through all features, on one backend and at one size. */
final class Pass {
  private static final int REPEATS = 3;

  final Path folder;
  final Input input;
  private final Backend backend;
  private final Map<String, Double> millis = new LinkedHashMap<>();

  Pass(Backend backend, Path folder, Input input) {
    this.backend = backend;
    this.folder = folder;
    this.input = input;
  }

  /** A feature in use. It throws if the outcome is wrong. */
  @FunctionalInterface
  interface Work {
    void run() throws Exception;
  }

  void once(String feature, Work work) throws Exception {
    long start = System.nanoTime();
    work.run();
    millis.merge(feature, (System.nanoTime() - start) / 1e6, Math::min);
  }

  /** For work that changes nothing: the best of a few tries. */
  void repeated(String feature, Work work) throws Exception {
    for (int i = 0; i < REPEATS; i++) {
      once(feature, work);
    }
  }

  TestDatabase newDatabase() {
    return backend.create(folder);
  }

  Map<String, Double> millis() {
    return millis;
  }
}
