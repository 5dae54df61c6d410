package dev.holdfast.app;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.faults.storage.DataFile;
import dev.holdfast.faults.storage.Row;
import dev.holdfast.faults.storage.StorageFaults;
import dev.holdfast.persistence.Access;
import dev.holdfast.persistence.Store;
import dev.holdfast.persistence.StoreLocation;
import dev.holdfast.persistence.StoreSettings;
import dev.holdfast.persistence.StreamInfo;
import dev.holdfast.persistence.StreamStatus;
import dev.holdfast.persistence.spi.SessionStore;
import dev.holdfast.persistence.testing.PostgresServer;
import dev.holdfast.persistence.testing.TestDatabase;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A store that holds conversations, of which copies are made to be damaged. */
final class Specimen implements AutoCloseable {
  private static final String OWNER = "store_owner";

  /** A torn index page can make a server process take all there is. */
  private static final long MEMORY = 600 << 20;

  final Contents contents;
  final List<DataFile> files;
  final StoreLocation mirror;
  private final Path folder;
  private final PostgresServer server;
  private final StoreLocation pristine;
  private final String payloads;
  private int copies;

  /** With no {@code server}, on H2. On a server the store's user is no superuser. */
  Specimen(Path folder, PostgresServer server, Path conversations, boolean encrypted)
      throws IOException {
    this.folder = folder;
    this.server = server;
    if (server != null) {
      server.limitMemory(MEMORY);
      admin("postgres").update("CREATE ROLE " + OWNER + " LOGIN PASSWORD 'owner'");
      admin("postgres").update("CREATE DATABASE pristine OWNER " + OWNER);
    }
    pristine = location("pristine");
    Cli.Run run =
        Cli.run(
            "run",
            "--store",
            pristine.url(),
            "--config",
            Cli.keyFile(folder, encrypted ? Cli.newKey() : ""),
            conversations);
    assertThat(run.status()).as(run.err()).isZero();
    try (Store store = Store.open(StoreSettings.at(pristine), Access.WRITE)) {
      List<StreamInfo> streams = store.streams("", 10_000);
      // Timers, and receipts, so that their tables and indexes hold something.
      streams.forEach(stream ->
          SessionStore.of(store)
              .setStatus(
                  stream.id(),
                  stream.lastSequence(),
                  new StreamStatus(
                      "idle",
                      Instant.ofEpochSecond(4_000_000_000L + stream.id().hashCode() % 1000))));
      try (StorageFaults faults = StorageFaults.open(pristine)) {
        streams
            .subList(0, 3)
            .forEach(stream -> faults.flip(Row.event(stream.id(), 1), "event_payload", 0, 0));
      }
      store.repair(null, checked -> {});
      contents = Contents.of(store, streams.stream().map(StreamInfo::id).toList());
    }
    payloads =
        server == null
            ? ""
            : admin("pristine")
                .query(byte[].class, "SELECT event_payload FROM event_journal")
                .stream()
                .map(bytes -> new String(bytes, ISO_8859_1))
                .collect(Collectors.joining("\uffff"));
    if (server != null) {
      admin("pristine").update("VACUUM event_journal");
      admin("pristine").update("CHECKPOINT");
    }
    try (StorageFaults faults =
        StorageFaults.open(server == null ? pristine : admin("pristine").location())) {
      files = faults.files().stream().filter(file -> file.path().toFile().length() > 0).toList();
    }
    mirror = location(copy());
  }

  StoreLocation location(String name) {
    return server == null
        ? StoreLocation.of(folder.resolve(name))
        : StoreLocation.of(
            "jdbc:postgresql://127.0.0.1:"
                + server.port()
                + "/"
                + name
                + "?user="
                + OWNER
                + "&password=owner");
  }

  /** The name of a new copy, none of whose pages is in memory. */
  String copy() throws IOException {
    String name = "copy" + copies++;
    if (server == null) {
      Files.createDirectory(folder.resolve(name));
      for (String file : List.of("holdfast.mv.db", "holdfast.witness")) {
        Files.copy(folder.resolve("pristine").resolve(file), folder.resolve(name).resolve(file));
      }
    } else {
      admin("postgres")
          .update(
              "CREATE DATABASE " + name + " TEMPLATE pristine STRATEGY FILE_COPY OWNER " + OWNER);
    }
    return name;
  }

  DataFile inCopy(String name, DataFile file) {
    String directory =
        server == null
            ? name
            : admin("postgres")
                .query(String.class, "SELECT oid::text FROM pg_database WHERE datname = ?", name)
                .get(0);
    return new DataFile(
        file.name(),
        file.path().getParent().resolveSibling(directory).resolve(file.path().getFileName()),
        file.pageBytes());
  }

  void discard(String name) throws IOException {
    if (server != null) {

      admin("postgres").update("DROP DATABASE " + name + " WITH (FORCE)");
      return;
    }
    try (Stream<Path> inside = Files.list(folder.resolve(name))) {
      for (Path file : inside.toList()) {
        Files.delete(file);
      }
    }
  }

  /** Damage can crash a server process, or leave it spinning. */
  void restart() throws IOException {
    if (server != null) {
      server.crash();
      server.start();
      server.limitMemory(MEMORY);
    }
  }

  boolean isServer() {
    return server != null;
  }

  /** Gives or takes the privilege to read pages whose checksum fails. */
  void grant(boolean granted) {
    if (server != null) {
      admin("postgres")
          .update(
              (granted ? "GRANT %s TO " : "REVOKE %s FROM ")
                      .formatted("SET ON PARAMETER ignore_checksum_failure")
                  + OWNER);
    }
  }

  /** Fails unless VACUUM and pg_dump accept the copy's tables. */
  void maintain(String name) {
    if (server != null) {
      admin(name)
          .update(
              "VACUUM (FREEZE) "
                  + files.stream()
                      .map(DataFile::name)
                      .filter(table -> !table.contains("("))
                      .collect(Collectors.joining(", ")));
      server.dump(name);
    }
  }

  /** Whether the byte at {@code offset} is part of an event's payload. */
  boolean isInPayload(DataFile file, int offset) {
    String bytes = new String(file.read(), ISO_8859_1);
    // Below a page's first row lies free space, which keeps stale bytes.
    int header = offset - offset % file.pageBytes();
    int firstRow = bytes.charAt(header + 14) + 256 * bytes.charAt(header + 15);
    return offset - header >= firstRow
        && file.name().matches("event_journal( \\(TOAST\\))?")
        && offset >= 40
        && offset + 40 < bytes.length()
        && payloads.contains(bytes.substring(offset - 40, offset + 40));
  }

  /** The streams with a record, or part of one, in a page. For an index, any may have. */
  Set<String> streamsIn(DataFile file, long page) {
    if (server == null || file.name().contains("(index")) {
      return contents.streams().keySet();
    }
    String table = file.name().replace(" (TOAST)", "");
    if (!Set.of("event_journal", "holdfast_head", "snapshot").contains(table)) {
      return Set.of();
    }
    String inPage = "(c.ctid::text::point)[0] = " + page;
    TestDatabase database = admin("pristine");
    return Set.copyOf(
        database.query(
            String.class,
            table.equals(file.name())
                ? "SELECT persistence_id FROM " + table + " c WHERE " + inPage
                : "SELECT persistence_id FROM "
                    + table
                    + ", "
                    + database
                        .query(
                            String.class,
                            "SELECT reltoastrelid::regclass::text FROM pg_class WHERE relname = ?",
                            table)
                        .get(0)
                    + " c WHERE "
                    + inPage
                    + " AND (position(chunk_data IN "
                    + (table.equals("snapshot") ? "snapshot" : "event")
                    + "_payload) > 0 OR chunk_data = seal)"));
  }

  TestDatabase admin(String name) {
    return TestDatabase.at(server.url().replace("/postgres?", "/" + name + "?"));
  }

  @Override
  public void close() {
    if (server != null) {
      server.close();
    }
  }
}
