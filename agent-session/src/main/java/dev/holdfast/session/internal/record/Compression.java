package dev.holdfast.session.internal.record;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.util.zip.Deflater;
import java.util.zip.DeflaterOutputStream;
import java.util.zip.InflaterInputStream;

/**
 * Sessions compress their own bytes before these are sealed. Were the database to do it afterwards,
 * one flipped bit on disk would become many in the record. The first byte says how the rest is
 * held.
 */
public final class Compression {
  /** How a zlib stream begins, and no JSON does. */
  private static final byte DEFLATED = 0x78;

  private Compression() {}

  public static byte[] deflate(byte[] json) {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream(json.length / 2);
    Deflater deflater = new Deflater(Deflater.BEST_SPEED);
    try (OutputStream out = new DeflaterOutputStream(bytes, deflater, 8192)) {
      out.write(json);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    } finally {
      deflater.end();
    }
    return bytes.toByteArray();
  }

  /** The JSON that {@code stored} holds. */
  public static byte[] open(byte[] stored) {
    if (stored[0] != DEFLATED) {
      return stored;
    }
    try (InputStream in = new InflaterInputStream(new ByteArrayInputStream(stored))) {
      return in.readAllBytes();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
