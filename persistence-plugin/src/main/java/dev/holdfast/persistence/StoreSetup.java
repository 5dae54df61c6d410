package dev.holdfast.persistence;

import java.util.function.UnaryOperator;
import javax.sql.DataSource;
import org.apache.pekko.actor.setup.Setup;

/**
 * Gives the plugin what a configuration file cannot hold. Pass it when creating the actor system.
 */
public final class StoreSetup extends Setup {
  private final UnaryOperator<StoreSettings> adjustment;

  private StoreSetup(UnaryOperator<StoreSettings> adjustment) {
    this.adjustment = adjustment;
  }

  /**
   * Uses the application's own pool in place of {@code holdfast.store.url}. Holdfast never closes
   * it.
   */
  public static StoreSetup dataSource(DataSource dataSource) {
    return adjusting(
        settings -> settings.withLocation(settings.location().withDataSource(dataSource)));
  }

  /**
   * Takes the encryption keys from the application, in place of {@code
   * holdfast.store.encryption-key}. For a pool as well, use {@link #adjusting}.
   */
  public static StoreSetup encryptionKeys(KeySource keys) {
    return adjusting(settings -> settings.withEncryptionKeys(keys));
  }

  /** Changes the settings that were read from the configuration. */
  public static StoreSetup adjusting(UnaryOperator<StoreSettings> adjustment) {
    return new StoreSetup(adjustment);
  }

  /** The settings that the plugin uses. */
  public StoreSettings adjust(StoreSettings configured) {
    return adjustment.apply(configured);
  }
}
