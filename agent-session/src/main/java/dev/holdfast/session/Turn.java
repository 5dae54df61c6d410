package dev.holdfast.session;

import java.util.function.Function;

/** One request being handled by one session. */
public interface Turn extends Calls {
  /**
   * A value that {@code source} derives from {@code input} alone. It is kept in guarded memory
   * while the session is live and the input is the same, is never stored, and is derived again
   * after a flip.
   */
  <I, O> O derived(String name, I input, Class<O> type, Function<? super I, ? extends O> source);
}
