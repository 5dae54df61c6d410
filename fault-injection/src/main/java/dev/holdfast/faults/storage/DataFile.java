package dev.holdfast.faults.storage;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.io.RandomAccessFile;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.stream.IntStream;

/**
 * A file of a database, to be damaged as a disk would damage it. The database must not have the
 * page in memory, so stop it first.
 *
 * @param name the table or index that it holds, or "h2" for H2's one file
 */
public record DataFile(String name, Path path, int pageBytes) {
  public byte[] read() {
    try {
      return Files.readAllBytes(path);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Every offset at which the file holds {@code bytes}, outdated copies too. */
  public List<Integer> find(byte[] bytes) {
    String file = new String(read(), ISO_8859_1);
    String wanted = new String(bytes, ISO_8859_1);
    return IntStream.iterate(
            file.indexOf(wanted), at -> at >= 0, at -> file.indexOf(wanted, at + 1))
        .boxed()
        .toList();
  }

  /** Flips one bit, 0 being the lowest. */
  public void flip(long offset, int bit) {
    change(offset, 1, bytes -> bytes[0] ^= (byte) (1 << Objects.checkIndex(bit, Byte.SIZE)));
  }

  public void zero(long page) {
    change(page * pageBytes, pageBytes, bytes -> Arrays.fill(bytes, (byte) 0));
  }

  /** Leaves a page as a write that stopped half-way would, in a place that was empty. */
  public void tear(long page) {
    change(page * pageBytes + pageBytes / 2, pageBytes / 2, bytes -> Arrays.fill(bytes, (byte) 0));
  }

  private void change(long offset, int length, Consumer<byte[]> damage) {
    try (RandomAccessFile file = new RandomAccessFile(path.toFile(), "rw")) {
      byte[] bytes = new byte[length];
      file.seek(offset);
      file.readFully(bytes);
      damage.accept(bytes);
      file.seek(offset);
      file.write(bytes);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
