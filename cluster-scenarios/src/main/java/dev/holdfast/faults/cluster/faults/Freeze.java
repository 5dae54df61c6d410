package dev.holdfast.faults.cluster.faults;

import dev.holdfast.persistence.concurrent.Waiting;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;

/** A process and its children under SIGSTOP. Closing sends SIGCONT. */
public final class Freeze implements AutoCloseable {
  private final List<ProcessHandle> frozen = new ArrayList<>();

  private Freeze() {}

  /** Returns once the system reports the process as stopped. */
  public static Freeze of(ProcessHandle process) {
    Freeze freeze = new Freeze();
    try {
      freeze.stop(List.of(process));
      Waiting.until(
          "process " + process.pid() + " to stop",
          () ->
              Programs.run("ps", "-o", "stat=", "-p", Long.toString(process.pid()))
                  .startsWith("T"));
      // A stopped parent starts no more of them.
      freeze.stop(process.descendants().toList());
      return freeze;
    } catch (RuntimeException e) {
      freeze.close();
      throw e;
    }
  }

  /** Why this system cannot freeze a process, if it cannot. */
  public static Optional<String> obstacle() {
    try {
      String self = Long.toString(ProcessHandle.current().pid());
      Programs.run("ps", "-o", "stat=", "-p", self);
      Programs.run("sh", "-c", "kill -0 " + self);
      return Optional.empty();
    } catch (IllegalStateException e) {
      return Optional.of(String.valueOf(e.getMessage()));
    }
  }

  private void stop(List<ProcessHandle> processes) {
    frozen.addAll(processes);
    signal("STOP", processes);
  }

  @Override
  public void close() {
    signal("CONT", frozen);
    frozen.clear();
  }

  private static void signal(String name, List<ProcessHandle> processes) {
    String pids =
        processes.stream()
            .filter(ProcessHandle::isAlive)
            .map(process -> Long.toString(process.pid()))
            .collect(Collectors.joining(" "));
    // One that has just ended needs no signal.
    Programs.run("sh", "-c", "for pid in " + pids + "; do kill -" + name + " $pid || true; done");
  }
}
