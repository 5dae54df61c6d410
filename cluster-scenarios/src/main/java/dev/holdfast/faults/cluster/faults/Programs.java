package dev.holdfast.faults.cluster.faults;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;

/** Runs the system's own tools. */
final class Programs {
  private Programs() {}

  /** What the command printed. Throws if it cannot start or fails. */
  static String run(String... command) {
    try {
      Process process = new ProcessBuilder(command).redirectErrorStream(true).start();
      String output = new String(process.getInputStream().readAllBytes(), UTF_8).strip();
      if (process.onExit().join().exitValue() != 0) {
        throw new IllegalStateException(String.join(" ", command) + " failed: " + output);
      }
      return output;
    } catch (IOException e) {
      throw new IllegalStateException(command[0] + " cannot be run", e);
    }
  }
}
