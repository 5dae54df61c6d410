package dev.holdfast.session.internal.node;

import java.util.concurrent.Executor;
import java.util.concurrent.ThreadFactory;

/**
 * Threads for users' code. Each task has a new virtual thread, so none finds what another left: a
 * thread-local value, a class loader or an interrupt.
 */
final class CleanThreads {
  private CleanThreads() {}

  /**
   * Its tasks get the class loader of the thread that calls this, and nothing from their
   * submitters.
   */
  static Executor executor(String name) {
    ClassLoader loader = Thread.currentThread().getContextClassLoader();
    ThreadFactory threads =
        Thread.ofVirtual().name(name).inheritInheritableThreadLocals(false).factory();
    return task -> {
      Thread thread = threads.newThread(task);
      thread.setContextClassLoader(loader);
      thread.start();
    };
  }

  /** Its tasks inherit from the threads that submit them. */
  static Executor inheriting(String name) {
    ThreadFactory threads = Thread.ofVirtual().name(name).factory();
    return task -> threads.newThread(task).start();
  }
}
