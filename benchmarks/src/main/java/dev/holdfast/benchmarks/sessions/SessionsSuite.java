package dev.holdfast.benchmarks.sessions;

import dev.holdfast.benchmarks.Run;
import dev.holdfast.benchmarks.Suite;
import dev.holdfast.persistence.testing.Backend;
import java.util.List;

/** Sessions that wait, talk and age. A name with {@code h2-} in front runs on H2. */
public final class SessionsSuite implements Suite {
  @Override
  public void measure(Run run) throws Exception {
    for (Backend backend : Backend.available()) {
      String prefix = backend == Backend.H2 ? "h2-" : "";
      for (String waiting : List.of("timers", "parents")) {
        if (run.wants(prefix + waiting)) {
          Timers.measure(
              run, prefix + waiting, backend.create(run.folder()), waiting.equals("parents"));
        }
      }
      for (String waits : List.of("signals", "sleeps")) {
        if (run.wants(prefix + waits)) {
          Growth.waits(run, prefix + waits, backend.create(run.folder()), waits.equals("signals"));
        }
      }
      // H2's page cache would be counted too.
      if (backend == Backend.POSTGRESQL && run.wants("aged-heap")) {
        Growth.heap(run, "aged-heap", backend.create(run.folder()));
      }
      Chats.ALL.forEach((chat, agents) -> {
        if (run.wants(prefix + chat)) {
          Conversation.measure(run, prefix + chat, backend.create(run.folder()), agents);
        }
      });
    }
  }
}
