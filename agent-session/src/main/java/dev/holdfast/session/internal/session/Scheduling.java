package dev.holdfast.session.internal.session;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;

/** Threads and elapsed time, as sessions use them. */
public interface Scheduling {
  /** As {@link System#nanoTime}. */
  long nanos();

  /** Runs a turn's code. False if that has to wait for a slot. */
  boolean startRun(Runnable run);

  /** The runs that wait for a slot. */
  int waitingRuns();

  /** For work that a run waits on, which must not queue behind other runs. */
  Executor branches();

  /** Runs brief work on another thread, at once. */
  void execute(Runnable work);

  /** Runs brief work in about a millisecond. */
  void soon(Runnable work);

  /** Blocks a run until {@code result} has come. An interrupt does not end the wait. */
  <T> T await(CompletableFuture<T> result);

  /** The same, for {@code nanos} at most. */
  void await(CompletableFuture<?> change, long nanos);
}
