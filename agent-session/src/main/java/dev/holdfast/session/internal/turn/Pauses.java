package dev.holdfast.session.internal.turn;

import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.BooleanSupplier;
import java.util.function.LongSupplier;

/**
 * Decides when a line of calls that has to wait keeps its thread, and when the run ends. While any
 * line works, the others wait on their threads, so that no timer or signal waits for a sibling's
 * step. Once none works, and each has run out of patience, all suspend together.
 */
final class Pauses {
  /** Each is one wait, so it is compared by identity. */
  private static final class Pause {
    final BooleanSupplier over;
    final long patientUntil;
    volatile CompletableFuture<Boolean> change = new CompletableFuture<>();

    Pause(BooleanSupplier over, long patientUntil) {
      this.over = over;
      this.patientUntil = patientUntil;
    }
  }

  private final RunContext outside;
  private final Queue<Pause> pauses = new ConcurrentLinkedQueue<>();
  private int workingLines = 1;
  private boolean lineSuspended;
  private volatile boolean suspending;

  Pauses(RunContext outside) {
    this.outside = outside;
  }

  /**
   * Waits until {@code over} holds. False if the line must suspend.
   *
   * @param over is also called by other threads, and must be quick
   * @param nanosToNextLook for what only time ends
   */
  boolean await(BooleanSupplier over, LongSupplier nanosToNextLook, long patienceNanos) {
    Pause pause = new Pause(over, outside.nanos() + patienceNanos);
    pauses.add(pause);
    addWorkingLines(-1);
    try {
      while (true) {
        CompletableFuture<Boolean> change = new CompletableFuture<>();
        pause.change = change;
        long patience = pause.patientUntil - outside.nanos();
        if (patience <= 0) {
          suspendIfNoneWorks();
        }
        if (suspending || over.getAsBoolean() || !outside.allowsNewCalls()) {
          break;
        }
        outside.await(
            change,
            Math.min(nanosToNextLook.getAsLong(), patience > 0 ? patience : Long.MAX_VALUE));
      }
    } finally {
      addWorkingLines(1);
      pauses.remove(pause);
    }
    return !suspending && over.getAsBoolean();
  }

  /** Has the waits that are over go on. Safe from any thread. */
  void wake() {
    for (Pause pause : pauses) {
      if (suspending || pause.over.getAsBoolean() || !outside.allowsNewCalls()) {
        pause.change.complete(true);
      }
    }
  }

  /** Only a new run can continue a line that has suspended, so no other may keep this one idle. */
  synchronized void lineSuspended() {
    lineSuspended = true;
  }

  void addWorkingLines(int more) {
    synchronized (this) {
      workingLines += more;
    }
    if (more < 0) {
      suspendIfNoneWorks();
    }
  }

  private void suspendIfNoneWorks() {
    synchronized (this) {
      long now = outside.nanos();
      if (suspending
          || workingLines > 0
          || !(lineSuspended
              || outside.isShortOfSlots()
              || pauses.stream().allMatch(pause -> pause.patientUntil - now <= 0))
          || pauses.stream().anyMatch(pause -> pause.over.getAsBoolean())) {
        return;
      }
      suspending = true;
    }
    wake();
  }
}
