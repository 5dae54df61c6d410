package dev.holdfast.app.cli;

import com.typesafe.config.Config;
import com.typesafe.config.ConfigFactory;
import com.typesafe.config.ConfigParseOptions;
import dev.holdfast.persistence.StoreSettings;
import dev.holdfast.session.EmbeddedHoldfast;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/**
 * Which store a command works on. Secrets come from the environment or a file, not from arguments.
 */
final class StoreOptions {
  @Option(
      names = "--store",
      paramLabel = "STORE",
      description = "A folder (H2) or a JDBC URL. Default: holdfast-data.")
  private @Nullable String store;

  @Option(
      names = "--mirror",
      paramLabel = "STORE",
      description = "The store's mirror, as a folder or a JDBC URL.")
  private @Nullable String mirror;

  @Option(
      names = "--config",
      paramLabel = "FILE",
      description = "A configuration file; see config/.")
  private @Nullable Path file;

  boolean isGiven() {
    return store != null || mirror != null || file != null;
  }

  /** The options over the environment over the file. */
  Config config() {
    Map<String, String> given = new HashMap<>();
    BiConsumer<String, @Nullable String> set =
        (key, value) -> {
          if (value != null) {
            given.put(key, value);
          }
        };
    set.accept("holdfast.store.url", store);
    set.accept("holdfast.mirror.url", mirror);
    set.accept("holdfast.store.password", System.getenv("HOLDFAST_PASSWORD"));
    set.accept("holdfast.store.signing-key", System.getenv("HOLDFAST_SIGNING_KEY"));
    if (store != null && store.isBlank()) {
      throw new IllegalArgumentException("--store is empty");
    }
    Config config = ConfigFactory.parseMap(given);
    // The parser skips the includes of a file whose path names no folder.
    return file == null
        ? config
        : config.withFallback(
            ConfigFactory.parseFile(
                    file.toAbsolutePath().toFile(),
                    ConfigParseOptions.defaults().setAllowMissing(false))
                .resolve());
  }

  StoreSettings settings() {
    return StoreSettings.from(ConfigFactory.load(config()));
  }

  /**
   * A node of its own, even where the file describes a cluster: it takes no turn that a live
   * process is running.
   */
  EmbeddedHoldfast startNode(String overrides) {
    Config own = ConfigFactory.parseString("holdfast.sessions.sweep = off\n" + overrides);
    return EmbeddedHoldfast.start(
        own.withFallback(config().withOnlyPath("holdfast").withoutPath("holdfast.single-node")));
  }
}
