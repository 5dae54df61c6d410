package dev.holdfast.session.internal.fold;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.holdfast.guard.seal.Hash;
import dev.holdfast.session.internal.json.Json;
import dev.holdfast.session.internal.record.Change;
import dev.holdfast.session.internal.record.Entry;
import dev.holdfast.session.internal.state.Keys;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Base64;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.LongFunction;
import java.util.stream.Collectors;

/**
 * Keeps a session's memory from growing with its age. Each request, action and turn leaves a chunk
 * in the books for good. A filing is a record that takes the oldest of those out of memory, and
 * leaves one chunk, its index: the record's number, and a fingerprint of each id in it. When there
 * are many indexes they are filed too, under an index that matches every id.
 */
public final class Filing {
  static final int PAGE_CHUNKS = 1024;
  static final int MAX_INDEXES = 128;

  /** So many of the newest stay, for the retries that most likely come. */
  private static final int KEPT_CHUNKS = 512;

  /** Books with fewer chunks have nothing to file. */
  public static final int FROM_CHUNKS = PAGE_CHUNKS + KEPT_CHUNKS;

  private static final String ANY = "*";
  private static final int FINGERPRINT_BYTES = 3;

  private Filing() {}

  /** The next filing of a session that has no unfinished turn. Reads all its books. */
  public static Optional<Entry.Filed> due(SessionState state) {
    Map<String, byte[]> indexes = indexes(state);
    if (indexes.size() >= MAX_INDEXES) {
      return Optional.of(
          new Entry.Filed(
              indexes.entrySet().stream()
                  .map(index -> Change.of(index.getKey(), index.getValue()))
                  .toList()));
    }
    // The last turn may yet be resumed, which takes its chunks back.
    long lastEnd = state.count(Keys.turn(state.turns()));
    List<Map.Entry<Long, Change>> closed = new ArrayList<>();
    state
        .books()
        .forEach((key, value) -> {
          if ((Keys.isId(key) || Keys.isTurn(key)) && recordIn(value) != lastEnd) {
            closed.add(Map.entry(recordIn(value), Change.of(key, value)));
          }
        });
    return closed.size() < FROM_CHUNKS
        ? Optional.empty()
        : Optional.of(
            new Entry.Filed(
                closed.stream()
                    .sorted(Map.Entry.comparingByKey())
                    .limit(PAGE_CHUNKS)
                    .map(Map.Entry::getValue)
                    .toList()));
  }

  /** How many filings the session has had. */
  public static long count(SessionState state) {
    return state.count(Keys.FILINGS);
  }

  /** Whether {@link #find} would have to read a record. */
  public static boolean mayHold(SessionState state, String key) {
    return !candidates(state, key).isEmpty() && state.chunk(key) == null;
  }

  /** The chunk's value, from memory or from the filing that holds it. */
  public static Optional<byte[]> find(
      SessionState state, String key, LongFunction<List<Entry>> records) {
    return Optional.ofNullable(state.chunk(key))
        .or(() -> search(candidates(state, key), key, records));
  }

  private static Optional<byte[]> search(
      List<Long> filings, String key, LongFunction<List<Entry>> records) {
    Deque<Long> unread = new ArrayDeque<>(filings);
    String fingerprint = fingerprint(key);
    while (!unread.isEmpty()) {
      List<Entry> record = records.apply(unread.pop());
      for (Change chunk : ((Entry.Filed) record.getLast()).chunks()) {
        Json value = requireNonNull(chunk.value());
        if (chunk.key().equals(key)) {
          return Optional.of(value.read());
        } else if (Keys.isFiling(chunk.key()) && matches(value.read(), key, fingerprint)) {
          unread.push(recordIn(value.read()));
        }
      }
    }
    return Optional.empty();
  }

  static byte[] indexOf(Entry.Filed filed, long record) {
    String fingerprints =
        Keys.isFiling(filed.chunks().get(0).key())
            ? ANY
            : filed.chunks().stream()
                .map(Change::key)
                .filter(Keys::isId)
                .map(Filing::fingerprint)
                .collect(Collectors.joining());
    return ('"' + (record + ":" + fingerprints) + '"').getBytes(UTF_8);
  }

  private static List<Long> candidates(SessionState state, String key) {
    if (count(state) == 0) {
      return List.of();
    }
    String fingerprint = fingerprint(key);
    return indexes(state).values().stream()
        .filter(index -> matches(index, key, fingerprint))
        .map(Filing::recordIn)
        .toList();
  }

  /** The indexes that are in memory, newest first. */
  private static Map<String, byte[]> indexes(SessionState state) {
    Map<String, byte[]> indexes = new LinkedHashMap<>();
    for (long number = count(state) - 1; ; number--) {
      byte[] index = state.chunk(Keys.filing(number));
      if (index == null) {
        return indexes;
      }
      indexes.put(Keys.filing(number), index);
    }
  }

  /** A turn is looked up so rarely that it has no fingerprint. */
  private static boolean matches(byte[] index, String key, String fingerprint) {
    String text = new String(index, ISO_8859_1);
    return !Keys.isId(key) || text.contains(fingerprint) || text.contains(ANY);
  }

  private static String fingerprint(String key) {
    return Base64.getEncoder()
        .encodeToString(Arrays.copyOf(Hash.of(key.getBytes(UTF_8)).bytes(), FINGERPRINT_BYTES));
  }

  /** The number of the record with which each of these chunks' values begins. */
  public static long recordIn(byte[] value) {
    return Long.parseLong(new String(value, UTF_8).replace("\"", "").split(":", 2)[0]);
  }
}
