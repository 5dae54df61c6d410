package dev.holdfast.session.internal.state;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.core.type.TypeReference;
import dev.holdfast.guard.seal.FieldWriter;
import dev.holdfast.guard.seal.Hash;
import dev.holdfast.session.SessionException;
import dev.holdfast.session.StateView;
import dev.holdfast.session.internal.json.Json;
import dev.holdfast.session.internal.json.ValueCodec;
import java.lang.reflect.Type;
import java.util.AbstractList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.RandomAccess;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Values and lists as they are laid out in chunks. A list has a header, and one chunk for each
 * element.
 */
public class ChunkState implements StateView {
  private static final int MAX_KEY_CHARS = 1024;

  /**
   * A list's length, a hash chained over its elements, and the index of the first, which is above 0
   * once it has been trimmed. Stored as the string {@code size:hash} or {@code size:hash:first}.
   */
  protected record ListHeader(int size, String hash, long first) {
    static ListHeader of(byte @Nullable [] stored) {
      if (stored == null) {
        return new ListHeader(0, "", 0);
      }
      String[] fields = Json.own(stored).asText().split(":", -1);
      return new ListHeader(
          Integer.parseInt(fields[0]),
          fields[1],
          fields.length > 2 ? Long.parseLong(fields[2]) : 0);
    }

    public ListHeader plus(byte[] element) {
      return new ListHeader(
          size + 1,
          Hash.of(new FieldWriter(element.length + 80).text(hash).bytes(element).toBytes())
              .toString(),
          first);
    }

    public ListHeader withoutFirst(int count) {
      return new ListHeader(size - count, hash, first + count);
    }

    public String keyOf(String list, int index) {
      return Keys.element(list, first + index);
    }

    /** Null for an empty list, which has no chunk. */
    public @Nullable Json stored() {
      return size == 0 ? null : Json.ofText(size + ":" + hash + (first == 0 ? "" : ":" + first));
    }
  }

  protected final ValueCodec codec;
  protected volatile Chunks chunks;

  public ChunkState(Chunks chunks, ValueCodec codec) {
    this.chunks = chunks;
    this.codec = codec;
  }

  /** Every touch of the chunks goes through here, so that a turn can halt on a flip. */
  protected <T> T guarded(Supplier<T> touch) {
    return touch.get();
  }

  @Override
  public <T> Optional<T> get(String key, Class<T> type) {
    return Optional.ofNullable(guarded(() -> this.<T>read(checked(key), type)));
  }

  @Override
  public <T> Optional<T> get(String key, TypeReference<T> type) {
    return Optional.ofNullable(guarded(() -> this.<T>read(checked(key), type.getType())));
  }

  @Override
  public <T> List<T> list(String name, Class<T> elementType) {
    return new LazyList<>(chunks, name, header(name), elementType);
  }

  @Override
  public SortedSet<String> keys() {
    return namesUnder(Keys.VALUE);
  }

  @Override
  public SortedSet<String> listNames() {
    return namesUnder(Keys.LIST);
  }

  @Override
  public String digest() {
    return chunks.digest();
  }

  protected final ListHeader header(String list) {
    return guarded(() -> ListHeader.of(chunks.get(Keys.LIST + checked(list))));
  }

  /** The header of the list's first {@code size} elements. */
  protected final ListHeader headerOfFirst(String list, int size) {
    ListHeader whole = header(list);
    ListHeader header = new ListHeader(0, "", whole.first);
    for (int index = 0; index < size; index++) {
      header = header.plus(requireNonNull(chunks.get(whole.keyOf(list, index))));
    }
    return header;
  }

  /** What to throw for a value or an element that does not fit the type that was asked for. */
  protected RuntimeException unreadable(IllegalArgumentException misfit) {
    return misfit;
  }

  protected static String checked(String key) {
    if (key.length() > MAX_KEY_CHARS) {
      throw new SessionException.TooLarge(
          "A key or list name has at most "
              + MAX_KEY_CHARS
              + " characters, and this one has "
              + key.length());
    }
    return key;
  }

  @SuppressWarnings("TypeParameterUnusedInFormals") // Callers hold the type beside its token.
  private <T> @Nullable T read(String name, Type type) {
    byte[] value = chunks.get(Keys.VALUE + name);
    return value == null ? null : this.<T>decode(value, type);
  }

  @SuppressWarnings("TypeParameterUnusedInFormals") // Callers hold the type beside its token.
  private <T> T decode(byte[] value, Type type) {
    try {
      return codec.decode(value, type);
    } catch (IllegalArgumentException e) {
      throw unreadable(e);
    }
  }

  private SortedSet<String> namesUnder(String prefix) {
    return guarded(() -> {
      SortedSet<String> names = new TreeSet<>();
      chunks.forEach((key, value) -> {
        if (key.startsWith(prefix)) {
          names.add(key.substring(prefix.length()));
        }
      });
      return names;
    });
  }

  private final class LazyList<T> extends AbstractList<T>
      implements RandomAccess, ValueCodec.Digested {
    private final Chunks frozen;
    private final String name;
    private final ListHeader header;
    private final Class<T> type;

    LazyList(Chunks frozen, String name, ListHeader header, Class<T> type) {
      this.frozen = frozen;
      this.name = name;
      this.header = header;
      this.type = type;
    }

    @Override
    public T get(int index) {
      Objects.checkIndex(index, header.size);
      return guarded(() ->
          ChunkState.this.<T>decode(requireNonNull(frozen.get(header.keyOf(name, index))), type));
    }

    @Override
    public int size() {
      return header.size;
    }

    @Override
    public String digest() {
      return header.first == 0 ? header.hash : header.hash + ":" + header.size;
    }
  }
}
