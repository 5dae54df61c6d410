package dev.holdfast.session.internal.turn;

import dev.holdfast.session.Progress;
import dev.holdfast.session.internal.effect.Attempts;
import dev.holdfast.session.internal.json.Json;
import dev.holdfast.session.internal.record.Entry;
import dev.holdfast.session.internal.record.Result;
import java.time.Clock;
import java.util.Optional;
import java.util.concurrent.Executor;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** All that a run of a turn reaches outside itself. */
public interface RunContext {
  /** Has {@code entry} committed soon, after all before it. */
  void record(Entry entry);

  /** Returns once {@code entry} and all before it are durable, or false if they may never be. */
  boolean commit(Entry entry);

  /**
   * Returns once the turn's start, or this process's claim to it, is durable, or false if it may
   * never be.
   */
  boolean awaitStart();

  /**
   * The result of a wait that was recorded, if it is cheaper to wait for it here than to run again.
   */
  Optional<Result> awaitResult(Entry.Called wait);

  /**
   * One line of calls has suspended. Only a new run can continue it, so no other may keep this one
   * waiting.
   */
  void lineSuspended();

  /** Whether calls that are not in the record may be made. If not, the run stops at the first. */
  boolean allowsNewCalls();

  Entry.@Nullable Cancelled cancellation();

  void progress(Progress.Kind kind, String text);

  /** Starts a new thread for each branch, and each call with a timeout. */
  Executor threads();

  Clock clock();

  Attempts attempts();

  /** A regenerable value, kept under {@code name} for as long as {@code input} is the same. */
  byte[] derived(String name, Json input, Supplier<byte[]> source);
}
