package dev.holdfast.faults.cluster.history;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.holdfast.faults.cluster.history.Observation.Asked;
import dev.holdfast.faults.cluster.history.Observation.Receipted;
import dev.holdfast.faults.cluster.history.Observation.Seen;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** All that one run observed. On disk it is one JSON object a line. */
public record History(List<Observation> observations) {
  private static final ObjectMapper JSON = new ObjectMapper();

  static {
    JSON.registerSubtypes(Observation.class.getPermittedSubclasses());
  }

  public History {
    observations = List.copyOf(observations);
  }

  public static History parse(String lines) throws IOException {
    List<Observation> observations = new ArrayList<>();
    for (String line : lines.lines().filter(text -> !text.isBlank()).toList()) {
      observations.add(JSON.readValue(line, Observation.class));
    }
    return new History(observations);
  }

  public void write(Path file) throws IOException {
    List<String> lines = new ArrayList<>();
    for (Observation observation : observations) {
      lines.add(JSON.writeValueAsString(observation));
    }
    Files.write(file, lines);
  }

  public <T extends Observation> List<T> all(Class<T> type) {
    return observations.stream().filter(type::isInstance).map(type::cast).toList();
  }

  public List<Asked> acknowledged() {
    return all(Asked.class).stream().filter(ask -> ask.failure() == null).toList();
  }

  public List<Seen> answeredReads() {
    return all(Seen.class).stream().filter(read -> read.failure() == null).toList();
  }

  public List<Receipted> repairs() {
    return all(Receipted.class).stream().filter(Receipted::repaired).toList();
  }
}
