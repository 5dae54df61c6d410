package dev.holdfast.faults.cluster.node;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.OutputStream;
import org.jspecify.annotations.Nullable;

/**
 * Orders and reports as lines of JSON. They travel on a process's own streams, which no partition
 * cuts.
 */
final class Pipe {
  private static final ObjectMapper JSON = new ObjectMapper();

  static {
    JSON.registerSubtypes(Order.class.getPermittedSubclasses());
    JSON.registerSubtypes(Report.class.getPermittedSubclasses());
  }

  private final BufferedReader in;
  private final OutputStream out;

  Pipe(InputStream in, OutputStream out) {
    this.in = new BufferedReader(new InputStreamReader(in, UTF_8));
    this.out = out;
  }

  /** False if the other side is gone. */
  synchronized boolean send(Object message) {
    try {
      out.write((JSON.writeValueAsString(message) + "\n").getBytes(UTF_8));
      out.flush();
      return true;
    } catch (IOException e) {
      return false;
    }
  }

  /** Null once the other side is gone, which may be in the middle of a line. */
  <T> @Nullable T receive(Class<T> type) {
    try {
      String line = in.readLine();
      return line == null ? null : JSON.readValue(line, type);
    } catch (IOException e) {
      return null;
    }
  }
}
