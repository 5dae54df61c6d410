package dev.holdfast.faults.cluster.node;

import static java.util.Objects.requireNonNull;

import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;

/** Holds a thread at an armed moment until the run releases it. */
final class Holds {
  private final Pipe pipe;
  private final Set<Moment> armed = ConcurrentHashMap.newKeySet();
  private final Map<Moment, CompletableFuture<Boolean>> releases = new ConcurrentHashMap<>();

  Holds(Pipe pipe) {
    this.pipe = pipe;
  }

  void arm(Moment moment) {
    releases.put(moment, new CompletableFuture<>());
    armed.add(moment);
  }

  void release(Moment moment) {
    armed.remove(moment);
    CompletableFuture<Boolean> release = releases.get(moment);
    if (release != null) {
      release.complete(true);
    }
  }

  boolean anyArmed() {
    return !armed.isEmpty();
  }

  void reach(Moment moment, String session) {
    if (armed.remove(moment)) {
      pipe.send(new Report.Held(moment, session));
      requireNonNull(releases.get(moment)).join();
    }
  }
}
