package dev.holdfast.session;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.util.List;

/** What the tests' logger writes, from now until it is closed. */
final class Log implements AutoCloseable {
  private final PrintStream usual = System.err;
  private final ByteArrayOutputStream written = new ByteArrayOutputStream();

  Log() {
    System.setErr(new PrintStream(written, true, UTF_8));
  }

  String text() {
    return written.toString(UTF_8);
  }

  List<String> warnings(SessionId id) {
    return text()
        .lines()
        .filter(line -> line.contains(" WARN ") && line.contains(id + " "))
        .toList();
  }

  @Override
  public void close() {
    System.setErr(usual);
  }
}
