package dev.holdfast.session.internal.turn;

import static java.util.Objects.requireNonNull;

import dev.holdfast.session.internal.fold.OpenTurn;
import dev.holdfast.session.internal.json.Json;
import dev.holdfast.session.internal.record.Change;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The changes of one run that take effect even if its turn fails. */
final class KeptChanges {
  private final OpenTurn turn;
  private final @Nullable KeptChanges parent;
  private final Set<String> keptNames = new HashSet<>();

  /** By the name of their value or list, then by key. */
  private final Map<String, Map<String, Change>> unkept = new HashMap<>();

  private final Map<String, Change> migrated = new LinkedHashMap<>();
  private final Map<String, Change> kept = new LinkedHashMap<>();
  private final Set<String> unrecorded = new LinkedHashSet<>();
  private final Set<String> recordedInThisRun = new HashSet<>();
  private int migrations;

  /**
   * A branch keeps what its {@code parent} has changed along with its own changes. The parent
   * stands still meanwhile.
   */
  KeptChanges(OpenTurn turn, @Nullable KeptChanges parent) {
    this.turn = turn;
    this.parent = parent;
  }

  void changed(String name, Change change) {
    unkept.computeIfAbsent(name, first -> new LinkedHashMap<>()).put(change.key(), change);
    if (migrations > 0) {
      migrated.putAll(requireNonNull(unkept.remove(name)));
    }
  }

  /**
   * A kept value is in the migrated form, so a migration is kept with it. Otherwise it would run
   * twice.
   */
  void migrating(Runnable migration) {
    migrations++;
    try {
      migration.run();
    } finally {
      migrations--;
    }
  }

  void keep(String name) {
    Map<String, Change> more = unkeptChanges(name);
    kept.putAll(more);
    unrecorded.addAll(more.keySet());
    migrated.clear();
    unkept.remove(name);
    keptNames.add(name);
  }

  private Map<String, Change> unkeptChanges(String name) {
    Map<String, Change> changes =
        parent == null || keptNames.contains(name)
            ? new LinkedHashMap<>()
            : parent.unkeptChanges(name);
    changes.putAll(migrated);
    changes.putAll(unkept.getOrDefault(name, Map.of()));
    return changes;
  }

  private boolean wasRecordedInThisRun(String key) {
    return recordedInThisRun.contains(key) || (parent != null && parent.wasRecordedInThisRun(key));
  }

  Collection<Change> all() {
    return kept.values();
  }

  /** The kept changes that the record does not have yet. */
  List<Change> takeUnrecorded() {
    List<Change> missing =
        unrecorded.stream()
            .map(key -> requireNonNull(kept.get(key)))
            .filter(change -> !isRecorded(change))
            .toList();
    missing.forEach(change -> recordedInThisRun.add(change.key()));
    unrecorded.clear();
    return missing;
  }

  private boolean isRecorded(Change change) {
    Change earlier = turn.kept().get(change.key());
    if (earlier == null || wasRecordedInThisRun(change.key())) {
      return false;
    }
    Json value = turn.valueOf(earlier);
    return value == null
        ? change.value() == null
        : (change.value() != null && value.sameAs(change.value()));
  }
}
