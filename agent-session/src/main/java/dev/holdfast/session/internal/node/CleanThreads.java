package dev.holdfast.session.internal.node;

import dev.holdfast.persistence.concurrent.Futures;
import dev.holdfast.persistence.concurrent.Threads;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.concurrent.ThreadFactory;
import org.jspecify.annotations.Nullable;

/**
 * Threads for users' code, on which no task finds what another left: a thread-local value, a class
 * loader or an interrupt. From JDK 21 on, each task has a virtual thread. Before that, starting a
 * thread costs more than ten effects do, so threads are wiped and used again.
 */
final class CleanThreads {
  private static final boolean VIRTUAL = Runtime.version().feature() >= 21;

  private CleanThreads() {}

  /** Never shut down: its idle threads end by themselves. */
  static Executor executor(String name) {
    ClassLoader loader = Thread.currentThread().getContextClassLoader();
    Executor threads =
        VIRTUAL
            ? starting(virtual(false))
            : wiping(Executors.newCachedThreadPool(Threads.named(name)));
    return task ->
        threads.execute(
            () -> {
              Thread.currentThread().setContextClassLoader(loader);
              task.run();
            });
  }

  /** Starts a thread for each task, which inherits from the thread that submits it. */
  static Executor inheriting(String name) {
    return starting(VIRTUAL ? virtual(true) : Threads.named(name, true));
  }

  private static Executor starting(ThreadFactory threads) {
    return task -> threads.newThread(task).start();
  }

  /** The pool itself clears interrupts, and replaces a thread whose task throws. */
  private static Executor wiping(Executor pool) {
    Runnable eraseThreadLocals = threadLocalEraser();
    return task ->
        pool.execute(
            () -> {
              Thread self = Thread.currentThread();
              String name = self.getName();
              task.run();
              eraseThreadLocals.run();
              self.setUncaughtExceptionHandler(null);
              if (!self.getName().equals(name)) {
                self.setName(name);
              }
            });
  }

  /** The JDK does the same for pools of its own, but offers no public way before 19. */
  private static Runnable threadLocalEraser() {
    try {
      Class<?> type = Class.forName("sun.misc.Unsafe");
      Field instance = type.getDeclaredField("theUnsafe");
      instance.setAccessible(true);
      Object unsafe = instance.get(null);
      Method offsetOf = type.getMethod("objectFieldOffset", Field.class);
      Method put = type.getMethod("putObject", Object.class, long.class, Object.class);
      List<Object> offsets =
          List.of(
              offsetOf.invoke(unsafe, Thread.class.getDeclaredField("threadLocals")),
              offsetOf.invoke(unsafe, Thread.class.getDeclaredField("inheritableThreadLocals")));
      Runnable eraser =
          () -> {
            try {
              for (Object offset : offsets) {
                put.invoke(unsafe, Thread.currentThread(), offset, null);
              }
            } catch (ReflectiveOperationException e) {
              throw cannotErase(e);
            }
          };
      check(eraser);
      return eraser;
    } catch (ReflectiveOperationException e) {
      throw cannotErase(e);
    }
  }

  @SuppressWarnings("ThreadLocalUsage") // They are set once, on a thread that then ends.
  private static void check(Runnable eraser) {
    List<ThreadLocal<Boolean>> probes =
        List.of(new ThreadLocal<>(), new InheritableThreadLocal<>());
    boolean erased =
        Futures.join(
            CompletableFuture.supplyAsync(
                () -> {
                  probes.forEach(probe -> probe.set(true));
                  eraser.run();
                  return probes.stream().allMatch(probe -> probe.get() == null);
                },
                starting(Threads.named("holdfast-check"))));
    if (!erased) {
      throw cannotErase(null);
    }
  }

  private static LinkageError cannotErase(@Nullable Throwable cause) {
    return new LinkageError(
        "This JVM does not let Holdfast erase a thread's thread-local values between turns. Use an OpenJDK build, or JDK 21 or later.",
        cause);
  }

  private static ThreadFactory virtual(boolean inherit) {
    try {
      Class<?> type = Class.forName("java.lang.Thread$Builder");
      Object builder = Thread.class.getMethod("ofVirtual").invoke(null);
      type.getMethod("inheritInheritableThreadLocals", boolean.class).invoke(builder, inherit);
      return (ThreadFactory) type.getMethod("factory").invoke(builder);
    } catch (ReflectiveOperationException e) {
      throw new LinkageError("JDK 21 and later have virtual threads", e);
    }
  }
}
