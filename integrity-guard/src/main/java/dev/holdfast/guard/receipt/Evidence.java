package dev.holdfast.guard.receipt;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Damaged bytes as they were found. */
public final class Evidence {
  /** For a record that is missing, or whose stream was erased. */
  public static final Evidence NONE = new Evidence(new byte[0]);

  private final byte[] bytes;

  public Evidence(byte[] bytes) {
    this.bytes = bytes.clone();
  }

  public byte[] bytes() {
    return bytes.clone();
  }

  public int size() {
    return bytes.length;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Evidence that && Arrays.equals(bytes, that.bytes);
  }

  @Override
  public int hashCode() {
    return Arrays.hashCode(bytes);
  }

  /** Only the size: the bytes may hold secrets, and this string may reach a log. */
  @Override
  public String toString() {
    return bytes.length + " bytes";
  }
}
