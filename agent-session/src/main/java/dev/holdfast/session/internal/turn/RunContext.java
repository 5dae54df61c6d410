package dev.holdfast.session.internal.turn;

import dev.holdfast.session.Progress;
import dev.holdfast.session.internal.effect.Attempts;
import dev.holdfast.session.internal.fold.OpenTurn;
import dev.holdfast.session.internal.json.Json;
import dev.holdfast.session.internal.limit.Tickets;
import dev.holdfast.session.internal.record.Entry;
import java.time.Clock;
import java.util.concurrent.CompletableFuture;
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

  /** Has all that was recorded written now, with the ends of the waits that are over. */
  CompletableFuture<Boolean> flush();

  /** The turn as of its last durable record; null before its start is. */
  @Nullable OpenTurn stored();

  /** Blocks until {@code result} has come. */
  <T> T await(CompletableFuture<T> result);

  /** The same, for {@code nanos} at most. */
  void await(CompletableFuture<?> change, long nanos);

  /** As {@link System#nanoTime}. */
  long nanos();

  /** Whether other runs wait for this one's slot. */
  boolean isShortOfSlots();

  Tickets tickets();

  /** Whether calls that are not in the record may be made. If not, the run stops at the first. */
  boolean allowsNewCalls();

  Entry.@Nullable Cancelled cancellation();

  /** {@code position} is that of the call that it comes from, or empty. */
  void progress(Progress.Kind kind, String text, String position);

  /** Starts a new thread for each branch, and each call with a timeout. */
  Executor threads();

  Clock clock();

  Attempts attempts();

  /** A regenerable value, kept under {@code name} for as long as {@code input} is the same. */
  byte[] derived(String name, Json input, Supplier<byte[]> source);
}
