package dev.holdfast.benchmarks.sessions;

import dev.holdfast.benchmarks.Run;
import dev.holdfast.benchmarks.Suite;
import dev.holdfast.persistence.testing.Backend;

/**
 * Names are {@code timers}, {@code conversation} and {@code whole-history}, with {@code h2-} in
 * front for H2.
 */
public final class SessionsSuite implements Suite {
  @Override
  public void measure(Run run) throws Exception {
    for (Backend backend : Backend.available()) {
      String prefix = backend == Backend.H2 ? "h2-" : "";
      if (run.wants(prefix + "timers")) {
        Timers.measure(run, prefix + "timers", backend.create(run.folder()));
      }
      if (run.wants(prefix + "conversation")) {
        Conversation.measure(run, prefix + "conversation", backend.create(run.folder()), false);
      }
      if (run.wants(prefix + "whole-history")) {
        Conversation.measure(run, prefix + "whole-history", backend.create(run.folder()), true);
      }
    }
  }
}
