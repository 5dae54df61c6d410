package dev.holdfast.persistence.testing;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.PrintStream;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A throwaway server from the installed PostgreSQL, on loopback, removed when the JVM exits. */
public final class PostgresServer implements AutoCloseable {
  public static final String USER = "holdfast";

  /** In place of a setting, asks for data checksums. */
  public static final String CHECKSUMS = "checksums";

  private static final boolean ROOT = System.getProperty("user.name").equals("root");

  private static final Set<String> LEFT_OUT = ConcurrentHashMap.newKeySet();

  private final Path binaries;
  private final Path folder;
  private final int port;
  private final String password = UUID.randomUUID().toString();
  private final List<String> settings;
  private List<String> environment = List.of();

  private PostgresServer(Path binaries, boolean checksums, List<String> settings)
      throws IOException {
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
    if (checksums
        != (Files.readString(Path.of(data(), "PG_VERSION")).strip().compareTo("18") >= 0)) {
      tool("pg_checksums", "-D", data(), "--no-sync", checksums ? "--enable" : "--disable");
    }
    start();
  }

  /**
   * Starts a server with {@code name=value} settings, or gives nothing if PostgreSQL is not
   * installed.
   */
  public static Optional<PostgresServer> launch(String... settings) {
    return binaries()
        .map(binaries -> {
          try {
            return new PostgresServer(
                binaries,
                List.of(settings).contains(CHECKSUMS),
                Stream.of(settings).filter(setting -> !setting.equals(CHECKSUMS)).toList());
          } catch (IOException e) {
            throw new UncheckedIOException(e);
          }
        });
  }

  /** A server that the test may crash. If PostgreSQL is not installed, the test is left out. */
  public static PostgresServer launchOrSkip(String... settings) {
    return launch(settings)
        .orElseGet(() -> {
          leaveOut(
              "the tests that crash a PostgreSQL server of their own (pg_config finds no server)");
          return org.junit.jupiter.api.Assumptions.abort("PostgreSQL is not installed");
        });
  }

  /** Says once what does not run, or fails with -Dholdfast.postgres=required. */
  static void leaveOut(String what) {
    if ("required".equals(System.getProperty("holdfast.postgres"))) {
      throw new IllegalStateException(
          "PostgreSQL is required, but this run would leave out " + what);
    }
    if (LEFT_OUT.add(what)) {
      // The build sends System.err to a file, but shows the process's own standard error.
      new PrintStream(new java.io.FileOutputStream(java.io.FileDescriptor.err), true, UTF_8)
          .println("[WARNING] Left out: " + what);
    }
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

  /**
   * Makes the kernel refuse the server's writes past {@code bytes} in any file, until it restarts.
   */
  public void limitFileSize(long bytes) throws IOException {
    String pids =
        Stream.concat(Stream.of(process()), process().children())
            .map(one -> Long.toString(one.pid()))
            .collect(Collectors.joining(" "));
    asOwner(
        List.of(
            "sh",
            "-c",
            "for pid in " + pids + "; do prlimit --fsize=" + bytes + ": --pid $pid || true; done"));
  }

  public void restartWithPreloaded(Path library) throws IOException {
    stop();
    environment = List.of("LD_PRELOAD=" + Files.copy(library, folder.resolve("preloaded.so")));
    start();
  }

  public void stop() {
    tool("pg_ctl", "-D", data(), "-m", "fast", "-w", "stop");
  }

  public int port() {
    return port;
  }

  /**
   * Makes a process that asks for more memory fail, as it does where the kernel does not
   * overcommit.
   */
  public void limitMemory(long bytes) throws IOException {
    asOwner(List.of("prlimit", "--as=" + bytes + ":", "--pid", Long.toString(process().pid())));
  }

  /** Keeps a copy of the stopped server's files, to which the result puts it back. */
  public Runnable copyFiles() {
    asOwner(List.of("cp", "-a", "data", "copy"));
    return () -> asOwner(List.of("sh", "-c", "rm -r data && mv copy data"));
  }

  /** Fails unless pg_dump can read the whole database. */
  public void dump(String database) {
    tool(
        "pg_dump",
        "-f",
        "/dev/null",
        "postgresql://" + USER + ":" + password + "@127.0.0.1:" + port + "/" + database);
  }

  /** Stops without a checkpoint, as a crash would. */
  public void crash() {
    try {
      tool("pg_ctl", "-D", data(), "-m", "immediate", "-w", "stop");
    } catch (IllegalStateException e) {
      // It may have given up by itself.
      if (Files.exists(Path.of(data(), "postmaster.pid"))) {
        throw e;
      }
    }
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
    asOwner(
        Stream.concat(Stream.of(binaries.resolve(name).toString()), Stream.of(arguments)).toList());
  }

  private void asOwner(List<String> words) {
    List<String> command =
        new ArrayList<>(ROOT ? List.of("runuser", "-u", "nobody", "--") : List.of());
    command.add("env");
    command.addAll(environment);
    command.addAll(words);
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

  /** A streaming standby of this server, on a port of its own. */
  public PostgresServer standby() throws IOException {
    PostgresServer standby = new PostgresServer(binaries, false, settings);
    standby.stop();
    standby.asOwner(List.of("rm", "-r", "data"));
    standby.tool(
        "pg_basebackup",
        "-D",
        standby.data(),
        "-R",
        "-c",
        "fast",
        "--no-sync",
        "-d",
        "postgresql://" + USER + ":" + password + "@127.0.0.1:" + port);
    standby.start();
    return standby;
  }

  public void promote() {
    tool("pg_ctl", "-D", data(), "-w", "promote");
  }

  /**
   * PgBouncer in transaction mode before this server, or the test is left out. The URL is that of
   * {@link #url} with its port.
   */
  public Process pooler(int poolerPort) throws IOException {
    Path program = Path.of("/usr/sbin/pgbouncer");
    if (!Files.exists(program)) {
      leaveOut("the test behind PgBouncer (it is not installed)");
      org.junit.jupiter.api.Assumptions.abort("PgBouncer is not installed");
    }
    Path config =
        Files.writeString(
            folder.resolve("pgbouncer.ini"),
            """
            [databases]
            postgres = host=127.0.0.1 port=%d user=%s password=%s
            [pgbouncer]
            listen_addr = 127.0.0.1
            listen_port = %d
            unix_socket_dir =
            auth_type = any
            pool_mode = transaction
            default_pool_size = 2
            ignore_startup_parameters = extra_float_digits
            """
                .formatted(port, USER, password, poolerPort));
    return new ProcessBuilder(
            ROOT
                ? List.of(program.toString(), "-u", "nobody", config.toString())
                : List.of(program.toString(), config.toString()))
        .redirectErrorStream(true)
        .redirectOutput(ProcessBuilder.Redirect.DISCARD)
        .start();
  }
}
