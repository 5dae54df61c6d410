package dev.holdfast.persistence.internal.sql;

import dev.holdfast.guard.seal.Crc64;
import dev.holdfast.persistence.Access;
import dev.holdfast.persistence.StoreLocation;
import dev.holdfast.persistence.StoreUnavailableException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;

/**
 * A count of commits kept beside an H2 file. When its newest chunk is damaged, H2 opens at an older
 * one without a word, and everything in that older state verifies. Only a count kept elsewhere can
 * tell.
 *
 * <p>The file holds the count and its CRC. It is written after each commit is on disk, so it can be
 * behind the database but never ahead of it.
 */
final class H2Witness {
  private static final int BYTES = 2 * Long.BYTES;

  private final java.io.RandomAccessFile file;
  private final Path path;
  private long counted;
  private long noted;

  private H2Witness(Path path) throws IOException {
    this.path = path;
    // Not a channel, which an interrupt would close.
    this.file = new java.io.RandomAccessFile(path.toFile(), "rw");
  }

  /** Each schema is a store, with a count of its own. */
  static Path beside(String database, StoreLocation location) {
    return Path.of(
        org.h2.store.fs.FileUtils.unwrap(database)
            + (location.schema().isEmpty() ? "" : "." + location.schema())
            + ".witness");
  }

  /** Refuses a database that is behind its witness. Empty when nothing will be written. */
  static Optional<H2Witness> check(Path path, Sql sql, Access access) {
    try {
      long stored =
          sql.first("SELECT commits FROM @holdfast_commits", row -> row.getLong(1)).orElse(0L);
      refuseLoss(path, stored, read(path));
      return access == Access.READ ? Optional.empty() : Optional.of(new H2Witness(path));
    } catch (IOException e) {
      throw failure(path, e);
    }
  }

  private static void refuseLoss(Path path, long stored, long seen) {
    if (stored < seen) {
      throw new StoreUnavailableException(
          "The H2 file beside "
              + path
              + " has lost acknowledged writes: it holds "
              + stored
              + " of "
              + seen
              + " commits. Run holdfast rebuild, or delete that witness file to accept the loss and then repair from a mirror or backup.");
    }
  }

  /** Zero for a witness that is missing or torn: it then has nothing to say. */
  private static long read(Path path) throws IOException {
    byte[] bytes = Files.exists(path) ? Files.readAllBytes(path) : new byte[0];
    ByteBuffer content = ByteBuffer.wrap(bytes);
    return bytes.length == BYTES && content.getLong(Long.BYTES) == Crc64.of(bytes, 0, Long.BYTES)
        ? content.getLong(0)
        : 0;
  }

  /** Counts the transaction that is open. */
  void count(Sql sql) {
    counted =
        sql.first(
                "SELECT commits FROM FINAL TABLE (UPDATE @holdfast_commits SET commits = commits + 1)",
                row -> row.getLong(1))
            .orElse(0L);
    // After an I/O error or an interrupt the pool opens the file again, with no other check.
    refuseLoss(path, counted - 1, noted);
  }

  /** Notes that the counted transaction is on disk. */
  void note() {
    noted = counted;
    ByteBuffer content = ByteBuffer.allocate(BYTES).putLong(counted);
    content.putLong(Crc64.of(content.array(), 0, Long.BYTES));
    try {
      file.seek(0);
      file.write(content.array());
    } catch (IOException e) {
      throw failure(path, e);
    }
  }

  void close() {
    try (file) {
      file.getFD().sync();
    } catch (IOException e) {
      throw failure(path, e);
    }
  }

  private static StoreUnavailableException failure(Path path, IOException e) {
    return new StoreUnavailableException("Cannot use " + path + ": " + e.getMessage(), e);
  }
}
