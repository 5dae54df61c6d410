package dev.holdfast.persistence.testing;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A throwaway server from the installed PostgreSQL, on loopback, removed when the JVM exits. */
public final class PostgresServer implements AutoCloseable {
  public static final String USER = "holdfast";

  private static final boolean ROOT = System.getProperty("user.name").equals("root");

  private final Path binaries;
  private final Path folder;
  private final int port;
  private final String password = UUID.randomUUID().toString();
  private final List<String> settings;

  private PostgresServer(Path binaries, List<String> settings) throws IOException {
    this.binaries = binaries;
    this.settings = settings;
    folder = Files.createTempDirectory("holdfast-postgres");
    try (ServerSocket free = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      port = free.getLocalPort();
    }
    Path passwordFile = Files.writeString(folder.resolve("password"), password);
    Files.setPosixFilePermissions(passwordFile, PosixFilePermissions.fromString("r--r--r--"));
    if (ROOT) {
      // PostgreSQL refuses to run as root.
      Files.setOwner(
          folder,
          folder.getFileSystem().getUserPrincipalLookupService().lookupPrincipalByName("nobody"));
    }
    Runtime.getRuntime().addShutdownHook(new Thread(this::close));
    tool(
        "initdb",
        "-D",
        data(),
        "-U",
        USER,
        "-A",
        "password",
        "--pwfile",
        passwordFile.toString(),
        "-E",
        "UTF8",
        "--no-locale",
        "--no-sync");
    start();
  }

  /**
   * Starts a server with {@code name=value} settings, or gives nothing if PostgreSQL is not
   * installed.
   */
  public static Optional<PostgresServer> launch(String... settings) {
    return binaries()
        .map(
            binaries -> {
              try {
                return new PostgresServer(binaries, List.of(settings));
              } catch (IOException e) {
                throw new UncheckedIOException(e);
              }
            });
  }

  public static Optional<Path> binaries() {
    try {
      Process process = new ProcessBuilder("pg_config", "--bindir").start();
      return Optional.of(
              Path.of(new String(process.getInputStream().readAllBytes(), UTF_8).strip()))
          .filter(folder -> Files.exists(folder.resolve("initdb")));
    } catch (IOException e) {
      return Optional.empty();
    }
  }

  /** The URL of its {@code postgres} database, with credentials. */
  public String url() {
    return "jdbc:postgresql://127.0.0.1:"
        + port
        + "/postgres?user="
        + USER
        + "&password="
        + password;
  }

  /** The postmaster, whose descendants are the server's other processes. */
  public ProcessHandle process() throws IOException {
    return ProcessHandle.of(
            Long.parseLong(Files.readAllLines(Path.of(data(), "postmaster.pid")).get(0)))
        .orElseThrow();
  }

  public void start() {
    String options =
        Stream.concat(
                Stream.of(
                    "port=" + port,
                    "listen_addresses=127.0.0.1",
                    "unix_socket_directories=",
                    "max_connections=300"),
                settings.stream())
            .map(setting -> "-c " + setting)
            .collect(Collectors.joining(" "));
    tool(
        "pg_ctl",
        "-D",
        data(),
        "-l",
        folder.resolve("log").toString(),
        "-o",
        options,
        "-w",
        "start");
  }

  /** Stops without a checkpoint, as a crash would. */
  public void crash() {
    tool("pg_ctl", "-D", data(), "-m", "immediate", "-w", "stop");
  }

  @Override
  public synchronized void close() {
    if (Files.exists(Path.of(data(), "postmaster.pid"))) {
      crash();
    }
    if (Files.exists(folder)) {
      run(List.of("rm", "-rf", folder.toString()), folder.getParent());
    }
  }

  private String data() {
    return folder.resolve("data").toString();
  }

  private void tool(String name, String... arguments) {
    List<String> command =
        new ArrayList<>(ROOT ? List.of("runuser", "-u", "nobody", "--") : List.of());
    command.add(binaries.resolve(name).toString());
    command.addAll(List.of(arguments));
    run(command, folder);
  }

  private static void run(List<String> command, Path directory) {
    try {
      Process process =
          new ProcessBuilder(command)
              .directory(directory.toFile())
              .redirectErrorStream(true)
              .start();
      String output = new String(process.getInputStream().readAllBytes(), UTF_8);
      if (process.onExit().join().exitValue() != 0) {
        throw new IllegalStateException(command + " failed: " + output);
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
