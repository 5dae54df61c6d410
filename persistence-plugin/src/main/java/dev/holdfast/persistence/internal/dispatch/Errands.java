package dev.holdfast.persistence.internal.dispatch;

import static java.util.Objects.requireNonNull;

import java.util.ArrayDeque;
import java.util.Map;
import java.util.Queue;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.MDC;

/**
 * Work that a thread does itself, in place of waking others and waiting for them. A write on a
 * quiet node otherwise changes thread four times, which takes a fifth of its time.
 */
public final class Errands {
  /** A write takes about five. The bound keeps a thread from being drawn into others' work. */
  private static final int MAX_ERRANDS = 16;

  /**
   * Stack for the errands, several times over. A runaway recursion must overflow in its own code,
   * not in an actor or a JDBC driver.
   */
  private static final int SPARE_FRAMES = 2048;

  private static final ThreadLocal<@Nullable Queue<Errand>> WAITING = new ThreadLocal<>();

  /**
   * One piece of work, of which exactly one way is taken.
   *
   * @param blocks whether {@code here} waits for the database, so that nothing may queue behind it
   */
  public record Errand(Runnable here, Runnable elsewhere, boolean blocks) {}

  private Errands() {}

  /** Calls {@code start}, then runs the errands that follow from it. */
  public static <T> T runAfter(Supplier<T> start) {
    if (areTaken() || isVirtual() || !hasStackToSpare()) {
      return start.get();
    }
    Queue<Errand> waiting = new ArrayDeque<>();
    // Pekko's actors clear the logging context of the thread that they run on.
    Map<String, String> loggingContext = MDC.getCopyOfContextMap();
    MDC.clear();
    WAITING.set(waiting);
    try {
      T result = start.get();
      for (int done = 0;
          done < MAX_ERRANDS && !waiting.isEmpty() && !Thread.currentThread().isInterrupted();
          done++) {
        Errand errand = waiting.remove();
        (errand.blocks && !waiting.isEmpty() ? errand.elsewhere : errand.here).run();
      }
      return result;
    } finally {
      WAITING.remove();
      waiting.forEach(errand -> errand.elsewhere.run());
      if (loggingContext != null) {
        MDC.setContextMap(loggingContext);
      }
    }
  }

  /** Whether this thread is inside {@link #runAfter}. */
  public static boolean areTaken() {
    return WAITING.get() != null;
  }

  /** Only while errands {@link #areTaken}. */
  public static void add(Errand errand) {
    requireNonNull(WAITING.get()).add(errand);
  }

  /** A virtual thread could lose its carrier to other code, and hold up a whole lane meanwhile. */
  private static boolean isVirtual() {
    return Thread.currentThread().getClass().getName().equals("java.lang.VirtualThread");
  }

  /** Walking the stack to count its frames would take a tenth as long as the write. */
  private static boolean hasStackToSpare() {
    try {
      return descend(SPARE_FRAMES) == SPARE_FRAMES;
    } catch (StackOverflowError e) {
      return false;
    }
  }

  private static int descend(int frames) {
    return frames == 0 ? 0 : descend(frames - 1) + 1;
  }
}
