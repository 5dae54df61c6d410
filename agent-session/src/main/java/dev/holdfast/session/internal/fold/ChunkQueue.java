package dev.holdfast.session.internal.fold;

import static java.util.Objects.requireNonNull;

import dev.holdfast.session.internal.json.Json;
import dev.holdfast.session.internal.record.Entry;
import dev.holdfast.session.internal.record.Mail;
import dev.holdfast.session.internal.record.RecordCodec;
import dev.holdfast.session.internal.state.Keys;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;

/**
 * A queue in the books, whose items can also be found and removed by a name. Each has a number that
 * is never used again. Living in chunks, it is part of every snapshot.
 */
public final class ChunkQueue<T> {
  public static final ChunkQueue<Entry.Queued> REQUESTS =
      new ChunkQueue<>(Keys.QUEUED, Entry.Queued.class, Entry.Queued::requestId);
  public static final ChunkQueue<Mail> MAIL = new ChunkQueue<>(Keys.MAIL, Mail.class, Mail::key);

  /** The items have numbers from {@code first} to before {@code next}, with gaps. */
  public record Extent(long first, long next, int size, long bytes) {
    private static final Extent NEW = new Extent(0, 0, 0, 0);
  }

  private final String prefix;
  private final String extentKey;
  private final Class<T> type;
  private final Function<T, String> names;

  private ChunkQueue(String prefix, Class<T> type, Function<T, String> names) {
    this.prefix = prefix;
    this.extentKey = prefix + ":";
    this.type = type;
    this.names = names;
  }

  public Extent extent(SessionState state) {
    byte[] stored = state.chunk(extentKey);
    if (stored == null) {
      return Extent.NEW;
    }
    String[] fields = Json.own(stored).asText().split(":", -1);
    return new Extent(
        Long.parseLong(fields[0]),
        Long.parseLong(fields[1]),
        Integer.parseInt(fields[2]),
        Long.parseLong(fields[3]));
  }

  public boolean isEmpty(SessionState state) {
    return extent(state).size == 0;
  }

  public boolean has(SessionState state, long number) {
    return state.chunk(itemKey(number)) != null;
  }

  public Optional<T> at(SessionState state, long number) {
    return Optional.ofNullable(state.chunk(itemKey(number)))
        .map(json -> RecordCodec.read(json, type));
  }

  public Optional<T> find(SessionState state, String name) {
    return numberOf(state, name).flatMap(number -> at(state, number));
  }

  /** The oldest {@code count} items. */
  public List<T> first(SessionState state, int count) {
    Extent extent = extent(state);
    List<T> items = new ArrayList<>();
    for (long number = extent.first; items.size() < count && number < extent.next; number++) {
      at(state, number).ifPresent(items::add);
    }
    return items;
  }

  /** It replaces any item of the same name. */
  void add(Edits edits, T item) {
    String name = names.apply(item);
    remove(edits, name);
    Extent extent = extent(edits.state());
    byte[] json = RecordCodec.write(item).read();
    edits.set(itemKey(extent.next), json);
    edits.count(nameKey(name), extent.next);
    set(
        edits,
        new Extent(extent.first, extent.next + 1, extent.size + 1, extent.bytes + json.length));
  }

  void removeAt(Edits edits, long number) {
    at(edits.state(), number).map(names).ifPresent(name -> remove(edits, name));
  }

  void remove(Edits edits, String name) {
    numberOf(edits.state(), name)
        .ifPresent(number -> {
          Extent extent = extent(edits.state());
          int bytes = requireNonNull(edits.state().chunk(itemKey(number))).length;
          edits.set(itemKey(number), null);
          edits.set(nameKey(name), null);
          long first = extent.first;
          while (first < extent.next && !has(edits.state(), first)) {
            first++;
          }
          set(edits, new Extent(first, extent.next, extent.size - 1, extent.bytes - bytes));
        });
  }

  public Optional<Long> numberOf(SessionState state, String name) {
    return Optional.ofNullable(state.chunk(nameKey(name))).map(Filing::recordIn);
  }

  private void set(Edits edits, Extent extent) {
    edits.set(
        extentKey,
        Json.ofText(extent.first + ":" + extent.next + ":" + extent.size + ":" + extent.bytes)
            .read());
  }

  private String itemKey(long number) {
    return prefix + "#" + number;
  }

  private String nameKey(String name) {
    return prefix + "=" + name;
  }
}
