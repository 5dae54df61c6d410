package dev.holdfast.faults.cluster;

import dev.holdfast.faults.cluster.checker.Judgement;
import dev.holdfast.faults.cluster.history.History;
import dev.holdfast.faults.cluster.history.Observation.Delivered;
import dev.holdfast.faults.cluster.history.Observation.Injected;
import dev.holdfast.faults.cluster.timeline.TimelinePage;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** A finished run. Its history, timeline and logs are in {@code folder}. */
public record Trial(String title, History history, Judgement judgement, Path folder) {
  Trial write() throws IOException {
    history.write(folder.resolve("history.jsonl"));
    Files.writeString(
        folder.resolve("timeline.html"), TimelinePage.render(title, history, judgement));
    return this;
  }

  /** How many different turns were acknowledged. */
  public long turns() {
    return history.acknowledged().stream()
        .map(ask -> List.of(ask.session(), ask.requestId()))
        .distinct()
        .count();
  }

  @Override
  public String toString() {
    return title
        + ", "
        + turns()
        + " turns, "
        + history.answeredReads().size()
        + " reads, "
        + history.all(Delivered.class).size()
        + " deliveries, "
        + history.all(Injected.class).size()
        + " faults, "
        + history.repairs().size()
        + " repairs, "
        + folder
        + ": "
        + judgement;
  }
}
