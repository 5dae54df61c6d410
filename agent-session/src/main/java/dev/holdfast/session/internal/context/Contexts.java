package dev.holdfast.session.internal.context;

import dev.holdfast.session.ContextCarrier;
import dev.holdfast.session.SessionException;
import dev.holdfast.session.SessionId;
import dev.holdfast.session.Tracing;
import dev.holdfast.session.internal.json.Json;
import dev.holdfast.session.internal.json.Mappers;
import dev.holdfast.session.internal.record.Entry;
import dev.holdfast.session.internal.record.RecordCodec;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * A node's carriers, and its tracing if that is on. With neither, nothing is captured or stored.
 */
public final class Contexts {
  public static final Contexts NONE = new Contexts(List.of(), null);

  private static final int MAX_BYTES = 16_384;

  /** In the context of a wait: when it began. */
  private static final String SINCE = "holdfast.since";

  private final List<ContextCarrier> carriers;
  private final @Nullable Tracing tracing;

  public Contexts(List<ContextCarrier> carriers, @Nullable Tracing tracing) {
    this.carriers = Stream.concat(Stream.ofNullable(tracing), carriers.stream()).toList();
    this.tracing = tracing;
  }

  public boolean traces() {
    return tracing != null;
  }

  public Spans spans(SessionId session, long turn) {
    return new Spans(tracing, session, turn);
  }

  /**
   * For a client's request. Its span gives all runs of the turn one trace, even if the client has
   * none.
   */
  public @Nullable Json ofRequest(SessionId to) {
    Tracing.Span span = spans(to, 0).request();
    try {
      return stored(capture());
    } finally {
      span.end(null);
    }
  }

  /** For a call that waits or reaches another session. Null if nothing will read it. */
  public @Nullable Json ofCall(Entry.Kind kind) {
    Map<String, String> values = new TreeMap<>();
    if (kind == Entry.Kind.CHILD || kind == Entry.Kind.START) {
      values.putAll(capture());
    }
    if (tracing != null && kind.isWait()) {
      tracing.capture(values);
      values.put(SINCE, Instant.now().toString());
    }
    return stored(values);
  }

  /** Makes the span of a wait that has ended, perhaps in another process than it began in. */
  public void waited(SessionId session, long turn, Entry.Called wait) {
    Map<String, String> values = read(wait.context());
    if (tracing != null && values.containsKey(SINCE)) {
      try {
        tracing.restore(
            values,
            () -> {
              spans(session, turn).wait(wait, Instant.parse(values.get(SINCE))).end(null);
              return true;
            });
      } catch (Exception e) {
        LoggerFactory.getLogger(Contexts.class).warn("The span of a wait could not be made", e);
      }
    }
  }

  public Map<String, String> capture() {
    if (carriers.isEmpty()) {
      return Map.of();
    }
    Map<String, String> values = new TreeMap<>();
    carriers.forEach(carrier -> carrier.capture(values));
    return Collections.unmodifiableMap(values);
  }

  public <T> T restore(Map<String, String> values, Callable<T> work) throws Exception {
    Callable<T> whole = work;
    for (ContextCarrier carrier : carriers.reversed()) {
      Callable<T> inner = whole;
      whole = () -> carrier.restore(values, inner);
    }
    return whole.call();
  }

  public static Map<String, String> read(@Nullable Json stored) {
    return stored == null
        ? Map.of()
        : Mappers.read(Mappers.OWN.readerForMapOf(String.class), stored.read());
  }

  private static @Nullable Json stored(Map<String, String> values) {
    Json json = values.isEmpty() ? null : RecordCodec.write(values);
    if (json != null && json.size() > MAX_BYTES) {
      throw new SessionException.TooLarge(
          "A request's context has at most "
              + MAX_BYTES
              + " bytes, and "
              + values.keySet()
              + " take "
              + json.size());
    }
    return json;
  }
}
