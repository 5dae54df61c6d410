package dev.holdfast.session;

import java.util.function.Function;

/** One request being handled by one session. */
public interface Turn extends Calls {
  SessionId sessionId();

  /** 1 for a session's first turn. */
  long number();

  String requestId();

  /** The session's state. Changes take effect together, when the turn ends well. */
  State state();

  /**
   * Registers an effect that undoes earlier work. If the turn fails or is cancelled, these run,
   * last first.
   */
  <I, O> void onFailure(Call<O> call, I input, Tool<? super I, ? extends O> tool);

  default <I> void onFailure(String name, I input, Tool<? super I, ?> tool) {
    onFailure(Call.of(name, Object.class), input, tool);
  }

  /**
   * Marks a change to the turn's code. Returns 0 in a turn that got past this point before the
   * marker existed, and otherwise the {@code latest} that was deployed when the turn first came
   * here.
   */
  int version(String change, int latest);

  /**
   * A value that {@code source} derives from {@code input} alone. It is kept in guarded memory
   * while the session is live and the input is the same, is never stored, and is derived again
   * after a flip.
   */
  <I, O> O derived(String name, I input, Class<O> type, Function<? super I, ? extends O> source);
}
