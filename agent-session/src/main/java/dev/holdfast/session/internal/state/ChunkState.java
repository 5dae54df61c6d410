package dev.holdfast.session.internal.state;

import static java.nio.charset.StandardCharsets.UTF_8;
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
   * A list's length, and a hash chained over its elements. Stored as the string {@code size:hash}.
   */
  protected record ListHeader(int size, String hash) {
    static ListHeader of(byte @Nullable [] stored) {
      if (stored == null) {
        return new ListHeader(0, "");
      }
      String text = new String(stored, 1, stored.length - 2, UTF_8);
      return new ListHeader(
          Integer.parseInt(text.substring(0, text.indexOf(':'))),
          text.substring(text.indexOf(':') + 1));
    }

    public Json plus(byte[] element) {
      return Json.ofText(
          (size + 1)
              + ":"
              + Hash.of(new FieldWriter(element.length + 80).text(hash).bytes(element).toBytes()));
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

  /** The header of the list's first {@code size} elements; null for none. */
  protected final @Nullable Json headerOfFirst(String list, int size) {
    Json header = null;
    for (int index = 0; index < size; index++) {
      header =
          ListHeader.of(header == null ? null : header.read())
              .plus(requireNonNull(chunks.get(Keys.element(list, index))));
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
    return guarded(
        () -> {
          SortedSet<String> names = new TreeSet<>();
          chunks.forEach(
              (key, value) -> {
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
      return guarded(
          () ->
              ChunkState.this.<T>decode(
                  requireNonNull(frozen.get(Keys.element(name, index))), type));
    }

    @Override
    public int size() {
      return header.size;
    }

    @Override
    public String digest() {
      return header.hash;
    }
  }
}
