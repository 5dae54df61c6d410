package dev.holdfast.persistence;

import com.typesafe.config.Config;
import com.typesafe.config.ConfigFactory;
import dev.holdfast.guard.attribution.SearchBudget;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * What is needed to open a store. {@code reference.conf} explains each setting.
 *
 * @param signingKey empty for a store without one
 */
public record StoreSettings(
    StoreLocation location,
    @Nullable StoreLocation mirror,
    String signingKey,
    boolean migrate,
    int poolSize,
    SearchBudget searchBudget,
    KeySource encryptionKeys) {
  private static final int MIN_KEY_CHARS = 16;

  public StoreSettings {
    if (!signingKey.isEmpty() && signingKey.length() < MIN_KEY_CHARS) {
      throw new StoreSetupException(
          "holdfast.store.signing-key needs at least " + MIN_KEY_CHARS + " characters");
    }
  }

  /** The settings under {@code holdfast} in a resolved configuration. */
  public static StoreSettings from(Config root) {
    Config config = root.getConfig("holdfast");
    return new StoreSettings(
        location(config.getConfig("store")),
        config.getString("mirror.url").isEmpty() ? null : location(config.getConfig("mirror")),
        config.getString("store.signing-key"),
        config.getBoolean("store.migrate"),
        config.getInt("store.pool-size"),
        new SearchBudget(
            Math.toIntExact(config.getBytes("repair.bit-pair-search")),
            Math.toIntExact(config.getBytes("repair.long-burst-search"))),
        keys(config.getConfig("store")));
  }

  /** Default settings for the store at {@code location}. */
  public static StoreSettings at(StoreLocation location) {
    return from(ConfigFactory.defaultReference()).withLocation(location);
  }

  public StoreSettings withLocation(StoreLocation newLocation) {
    return new StoreSettings(
        newLocation, mirror, signingKey, migrate, poolSize, searchBudget, encryptionKeys);
  }

  public StoreSettings withMirror(@Nullable StoreLocation newMirror) {
    return new StoreSettings(
        location, newMirror, signingKey, migrate, poolSize, searchBudget, encryptionKeys);
  }

  public StoreSettings withSigningKey(String newKey) {
    return new StoreSettings(
        location, mirror, newKey, migrate, poolSize, searchBudget, encryptionKeys);
  }

  public StoreSettings withEncryptionKeys(KeySource newKeys) {
    return new StoreSettings(
        location, mirror, signingKey, migrate, poolSize, searchBudget, newKeys);
  }

  private static KeySource keys(Config store) {
    String file = store.getString("encryption-key-file");
    return file.isEmpty()
        ? KeySource.of(store.getString("encryption-key"))
        : KeySource.file(Path.of(file));
  }

  private static StoreLocation location(Config config) {
    return StoreLocation.of(config.getString("url"))
        .withCredentials(config.getString("user"), config.getString("password"))
        .withSchema(config.getString("schema"));
  }

  /** Leaves out the keys. */
  @Override
  public String toString() {
    return "StoreSettings[" + location + (mirror == null ? "" : ", mirror " + mirror) + "]";
  }
}
