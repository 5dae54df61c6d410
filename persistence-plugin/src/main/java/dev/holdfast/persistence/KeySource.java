package dev.holdfast.persistence;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;

/**
 * Where a store's encryption keys come from. A running node asks again from time to time, so keys
 * can rotate without a restart.
 */
@FunctionalInterface
public interface KeySource {
  /** For a store that is not encrypted, and for work that reads no content. */
  KeySource NONE = List::of;

  /** Keys of 32 bytes. If the first is new to the store, it takes over from the others. */
  List<byte[]> keys();

  /** Keys in base64, with commas or white space between them. */
  static KeySource of(String text) {
    List<byte[]> keys = new ArrayList<>();
    for (String key : text.replace("\uFEFF", "").split("[,\\s]+", -1)) {
      if (key.matches("[A-Za-z0-9+/]{43}=?")) {
        keys.add(Base64.getDecoder().decode(key));
      } else if (!key.isEmpty()) {
        throw new StoreSetupException(
            "An encryption key is 32 bytes in base64, as from: openssl rand -base64 32");
      }
    }
    return () -> keys;
  }

  /** The same from a file, which is read each time. */
  static KeySource file(Path file) {
    return () -> {
      try {
        List<byte[]> keys = of(new String(Files.readAllBytes(file), UTF_8)).keys();
        if (keys.isEmpty()) {
          throw new StoreSetupException(file + " holds no encryption key");
        }
        return keys;
      } catch (IOException e) {
        throw new StoreSetupException(
            "Cannot read the encryption key in " + file + ": " + e.getClass().getSimpleName());
      }
    };
  }
}
