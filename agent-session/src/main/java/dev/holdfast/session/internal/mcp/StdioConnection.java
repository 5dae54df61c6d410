package dev.holdfast.session.internal.mcp;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.holdfast.persistence.concurrent.Threads;
import dev.holdfast.session.NotPerformedException;
import dev.holdfast.session.internal.json.Mappers;
import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** A child process, with one message on each line of its standard input and output. */
public final class StdioConnection extends Connection {
  private static final Duration EXIT_TIME = Duration.ofSeconds(2);

  private final Process process;

  /** A write to a full pipe cannot be interrupted, so no caller makes one. */
  private final ExecutorService writer;

  public StdioConnection(String name, List<String> command, Map<String, String> env) {
    super(name);
    ProcessBuilder builder = new ProcessBuilder(command);
    // A tool that had the node's token could approve its own calls.
    builder.environment().keySet().removeIf(variable -> variable.startsWith("HOLDFAST_"));
    builder.environment().putAll(env);
    try {
      process = builder.start();
    } catch (IOException e) {
      throw new UncheckedIOException(e.getMessage(), e);
    }
    ThreadFactory threads = Threads.named("mcp-" + name);
    writer = Executors.newSingleThreadExecutor(threads);
    threads
        .newThread(() ->
            read(
                process.getErrorStream(),
                line ->
                    LOG.info("MCP server {}: {}", name, line.content().replaceAll("\\p{Cc}", " "))))
        .start();
    threads
        .newThread(() -> {
          read(process.getInputStream(), this::received);
          if (!isOver()) {
            LOG.warn("MCP server {} has ended. The next call starts it again.", name);
          }
          ended("its process ended. The log has what it wrote, at the level info");
          release();
        })
        .start();
  }

  @Override
  CompletableFuture<?> send(ObjectNode message, CompletableFuture<JsonNode> answer) {
    byte[] line = Mappers.write(Mappers.OWN.writer(), message);
    boolean request = !answer.isDone();
    try {
      return CompletableFuture.runAsync(
          () -> {
            // A request whose caller has given up must not leave late.
            if (!request || !answer.isDone()) {
              write(line, answer);
            }
          },
          writer);
    } catch (RejectedExecutionException e) {
      answer.completeExceptionally(
          new NotPerformedException("MCP server " + name + " has ended", e));
      return answer;
    }
  }

  private void write(byte[] line, CompletableFuture<JsonNode> answer) {
    try {
      OutputStream out = process.getOutputStream();
      out.write(line);
      out.write('\n');
      out.flush();
    } catch (IOException e) {
      answer.completeExceptionally(lost("its process ended", e));
    }
  }

  private void read(InputStream stream, Consumer<Text> lines) {
    try (InputStream in = new BufferedInputStream(stream)) {
      for (Text line = Text.line(in); line != null; line = Text.line(in)) {
        lines.accept(line);
      }
    } catch (IOException e) {
      LOG.debug("A stream of MCP server {} broke", name, e);
    }
  }

  /** A launcher such as npx has the server as a child of its own. */
  @Override
  void release() {
    writer.shutdown();
    List<ProcessHandle> all =
        Stream.concat(process.descendants(), Stream.of(process.toHandle())).toList();
    all.forEach(ProcessHandle::destroy);
    process.onExit().completeOnTimeout(process, EXIT_TIME.toMillis(), TimeUnit.MILLISECONDS).join();
    all.forEach(ProcessHandle::destroyForcibly);
  }
}
