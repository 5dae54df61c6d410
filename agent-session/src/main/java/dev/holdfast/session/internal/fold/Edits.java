package dev.holdfast.session.internal.fold;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The chunks of a state, as one record changes them. */
final class Edits {
  private final Consumer<String> touched;
  private SessionState state;

  /** {@code touched} hears the key of each chunk that changes. */
  Edits(SessionState before, Consumer<String> touched) {
    this.state = before;
    this.touched = touched;
  }

  SessionState state() {
    return state;
  }

  /** The number of the record. */
  long sequence() {
    return state.sequence() + 1;
  }

  void count(String key, long number) {
    set(key, Long.toString(number).getBytes(UTF_8));
  }

  void set(String key, byte @Nullable [] value) {
    state = state.withChunk(key, value);
    touched.accept(key);
  }
}
