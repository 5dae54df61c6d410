package dev.holdfast.session.internal.turn;

import dev.holdfast.session.SessionException;
import dev.holdfast.session.State;
import dev.holdfast.session.internal.json.Json;
import dev.holdfast.session.internal.record.Change;
import dev.holdfast.session.internal.record.Entry;
import dev.holdfast.session.internal.state.ChunkState;
import dev.holdfast.session.internal.state.Chunks;
import dev.holdfast.session.internal.state.Keys;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The state as one run of a turn sees it: what was there before, and its own changes on top. */
final class TurnState extends ChunkState implements State {
  /** Below this size a reference to a recorded value saves nothing. */
  private static final int MIN_SHARED_BYTES = 32;

  /** Keeps the turn's last record within what the journal takes. */
  private static final long MAX_CHANGED_BYTES = 128 << 20;

  private final Execution execution;
  private final Runnable checkAllowed;
  private final Map<String, Change> changes = new LinkedHashMap<>();
  private final KeptChanges kept;
  private long changedBytes;

  TurnState(Execution execution, Runnable checkAllowed) {
    super(execution.before.values(), execution.values);
    this.execution = execution;
    this.checkAllowed = checkAllowed;
    this.kept = new KeptChanges(execution.turn);
  }

  /** State that its type no longer reads waits for a deploy, as a recorded result does. */
  @Override
  protected RuntimeException unreadable(IllegalArgumentException misfit) {
    throw execution.diverge(
        "its state", "a stored value cannot be read. " + misfit.getMessage(), "", "");
  }

  @Override
  protected <T> T guarded(Supplier<T> touch) {
    return execution.guarded(touch);
  }

  @Override
  public void put(String key, Object value) {
    set(key, Keys.VALUE + checked(key), guarded(() -> codec.encode("The value of " + key, value)));
  }

  @Override
  public void remove(String key) {
    set(key, Keys.VALUE + checked(key), null);
  }

  @Override
  public void append(String list, Object element) {
    Json value = guarded(() -> codec.encode("An element of " + list, element));
    ListHeader header = header(list);
    Json grown = guarded(() -> header.plus(value.read()));
    set(list, Keys.element(list, header.size()), value);
    set(list, Keys.LIST + list, grown);
  }

  @Override
  public void truncate(String list, int size) {
    if (size < 0) {
      throw new IllegalArgumentException("A list cannot be truncated to " + size + " elements");
    }
    int before = header(list).size();
    if (size < before) {
      Json header = guarded(() -> headerOfFirst(list, size));
      set(list, Keys.LIST + list, header);
      for (int index = size; index < before; index++) {
        set(list, Keys.element(list, index), null);
      }
    }
  }

  @Override
  public void keep(String name) {
    checkAllowed.run();
    kept.keep(checked(name));
    // What a replay keeps was recorded by the run that first came here.
    List<Change> unrecorded =
        execution.isReplaying() ? List.of() : guarded(() -> shared(kept.takeUnrecorded()));
    if (!unrecorded.isEmpty()) {
      execution.outside.record(new Entry.Kept(unrecorded));
    }
  }

  @Override
  public void migrate(int version, Consumer<State> migration) {
    int current =
        guarded(
            () ->
                Optional.ofNullable(chunks.get(Keys.MIGRATION))
                    .map(stored -> codec.<Integer>decode(stored, Integer.class))
                    .orElse(0));
    if (current < version) {
      kept.migrating(
          () -> {
            migration.accept(this);
            set("", Keys.MIGRATION, codec.encode("A version", version));
          });
    }
  }

  List<Change> changes() {
    return shared(changes.values());
  }

  List<Change> keptChanges() {
    return shared(kept.all());
  }

  String keptDigest() {
    Chunks values = execution.before.values();
    for (Change change : kept.all()) {
      values = values.with(change.key(), change.value() == null ? null : change.value().read());
    }
    return values.digest();
  }

  /** With a reference in place of each value that the turn has recorded already. */
  private List<Change> shared(Collection<Change> some) {
    return some.stream()
        .map(
            change ->
                Optional.ofNullable(change.value())
                    .filter(value -> value.size() >= MIN_SHARED_BYTES)
                    .flatMap(execution::whereRecorded)
                    .map(where -> new Change(change.key(), null, where))
                    .orElse(change))
        .toList();
  }

  private void set(String name, String key, @Nullable Json value) {
    checkAllowed.run();
    Change change = new Change(key, value, null);
    long bytes = changedBytes + size(change) - size(changes.get(key));
    if (bytes > MAX_CHANGED_BYTES && !key.startsWith(Keys.LIST)) {
      throw new SessionException.TooLarge(
          "One turn changes at most " + MAX_CHANGED_BYTES + " bytes of state");
    }
    chunks = guarded(() -> chunks.with(key, value == null ? null : value.read()));
    changes.put(key, change);
    kept.changed(name, change);
    changedBytes = bytes;
  }

  private static long size(@Nullable Change change) {
    return change == null
        ? 0
        : 32L + change.key().length() + (change.value() == null ? 0 : change.value().size());
  }
}
