package dev.holdfast.session.internal.turn;

import static java.util.Objects.requireNonNull;

import dev.holdfast.session.SessionException;
import dev.holdfast.session.State;
import dev.holdfast.session.internal.json.Json;
import dev.holdfast.session.internal.record.Change;
import dev.holdfast.session.internal.record.Entry;
import dev.holdfast.session.internal.state.ChunkState;
import dev.holdfast.session.internal.state.Chunks;
import dev.holdfast.session.internal.state.Keys;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The state as one run of a turn sees it: what was there before, and its own changes on top. */
final class TurnState extends ChunkState implements State {
  /** Below this size a reference to a recorded value saves nothing. */
  private static final int MIN_SHARED_BYTES = 32;

  /** Keeps the turn's last record within what the journal takes. */
  private static final long MAX_CHANGED_BYTES = 128 << 20;

  /** A change to the value or list of this name or, with none, a call of {@link #keep}. */
  private record Edit(String name, @Nullable Change change) {}

  private final Execution execution;
  final Scope scope;
  private final Map<String, Change> changes = new LinkedHashMap<>();
  private final KeptChanges kept;

  /** What a branch has done, for its parent to repeat; null in the turn's own line. */
  private final @Nullable List<Edit> edits;

  private long changedBytes;

  /** For a branch, {@code parent} is the state that it begins with. */
  TurnState(Scope scope, @Nullable TurnState parent) {
    super(parent == null ? scope.execution.before.values() : parent.chunks, scope.execution.values);
    this.execution = scope.execution;
    this.scope = scope;
    this.kept = new KeptChanges(execution.turn, parent == null ? null : parent.kept);
    this.edits = parent == null ? null : new ArrayList<>();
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
    // In format r1 it left a list as it was, and a turn may have built on that.
    if (!execution.turn.beganInR1()) {
      truncate(key, 0);
    }
  }

  @Override
  public void append(String list, Object element) {
    Json value = guarded(() -> codec.encode("An element of " + list, element));
    ListHeader header = header(list);
    Json grown = guarded(() -> header.plus(value.read()).stored());
    set(list, header.keyOf(list, header.size()), value);
    set(list, Keys.LIST + list, grown);
  }

  @Override
  public void truncate(String list, int size) {
    ListHeader header = header(list);
    if (checked(size) < header.size()) {
      shorten(list, header, guarded(() -> headerOfFirst(list, size)), size);
    }
  }

  @Override
  public void trim(String list, int size) {
    ListHeader header = header(list);
    if (checked(size) < header.size()) {
      shorten(list, header, header.withoutFirst(header.size() - size), 0);
    }
  }

  private static int checked(int size) {
    if (size < 0) {
      throw new IllegalArgumentException("A list cannot be cut to " + size + " elements");
    }
    return size;
  }

  /** Drops the elements that {@code after} lacks, from index {@code from} on. */
  private void shorten(String list, ListHeader before, ListHeader after, int from) {
    set(list, Keys.LIST + list, after.stored());
    for (int index = from; index < from + before.size() - after.size(); index++) {
      set(list, before.keyOf(list, index), null);
    }
  }

  @Override
  public void keep(String name) {
    scope.checkInOwnCode();
    apply(new Edit(checked(name), null));
    // What a replay keeps was recorded by the run that first came here.
    List<Change> unrecorded =
        scope.isReplaying() ? List.of() : guarded(() -> shared(kept.takeUnrecorded()));
    if (!unrecorded.isEmpty()) {
      execution.outside.record(new Entry.Kept(unrecorded));
    }
  }

  /** The names whose changes a branch passes on: all or, if it is undone, those that it kept. */
  Set<String> passedNames(boolean undone) {
    return passed(undone).map(Edit::name).collect(Collectors.toCollection(TreeSet::new));
  }

  /** Makes a branch's changes in its parent, but for those to {@code skipped}. */
  void passTo(TurnState parent, boolean undone, Set<String> skipped) {
    passed(undone).filter(edit -> !skipped.contains(edit.name)).forEach(parent::apply);
  }

  private Stream<Edit> passed(boolean undone) {
    List<Edit> all = requireNonNull(edits);
    Map<String, Integer> lastKeep = new HashMap<>();
    for (int index = 0; index < all.size(); index++) {
      if (all.get(index).change == null) {
        lastKeep.put(all.get(index).name, index);
      }
    }
    return IntStream.range(0, all.size())
        .filter(index -> !undone || index <= lastKeep.getOrDefault(all.get(index).name, -1))
        .mapToObj(all::get);
  }

  @Override
  public void migrate(int version, Consumer<State> migration) {
    if (edits != null) {
      throw new IllegalStateException("A branch cannot migrate the state. Do that before it.");
    }
    int current =
        guarded(() ->
            Optional.ofNullable(chunks.get(Keys.MIGRATION))
                .map(stored -> codec.<Integer>decode(stored, Integer.class))
                .orElse(0));
    if (current < version) {
      kept.migrating(() -> {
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
        .map(change ->
            Optional.ofNullable(change.value())
                .filter(value -> value.size() >= MIN_SHARED_BYTES)
                .flatMap(execution::whereRecorded)
                .map(where -> new Change(change.key(), null, where))
                .orElse(change))
        .toList();
  }

  private void set(String name, String key, @Nullable Json value) {
    scope.checkInOwnCode();
    apply(new Edit(name, new Change(key, value, null)));
  }

  private void apply(Edit edit) {
    Change change = edit.change;
    if (change == null) {
      kept.keep(edit.name);
    } else {
      String key = change.key();
      long bytes = changedBytes + size(change) - size(changes.get(key));
      if (bytes > MAX_CHANGED_BYTES && !key.startsWith(Keys.LIST)) {
        throw new SessionException.TooLarge(
            "One turn changes at most " + MAX_CHANGED_BYTES + " bytes of state");
      }
      chunks =
          guarded(() -> chunks.with(key, change.value() == null ? null : change.value().read()));
      changes.put(key, change);
      kept.changed(edit.name, change);
      changedBytes = bytes;
    }
    if (edits != null) {
      edits.add(edit);
    }
  }

  private static long size(@Nullable Change change) {
    return change == null
        ? 0
        : 32L + change.key().length() + (change.value() == null ? 0 : change.value().size());
  }
}
