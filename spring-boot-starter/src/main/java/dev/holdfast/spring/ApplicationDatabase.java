package dev.holdfast.spring;

import static java.util.Objects.requireNonNull;

import com.typesafe.config.Config;
import com.typesafe.config.ConfigFactory;
import dev.holdfast.persistence.StoreSetup;
import java.sql.SQLException;
import java.util.Optional;
import javax.sql.DataSource;
import org.springframework.beans.factory.ObjectProvider;

/** Decides whether the store lives in the application's own database. */
final class ApplicationDatabase {
  private ApplicationDatabase() {}

  /** Empty for the embedded store, and where {@code holdfast.store.url} is set. */
  static Optional<StoreSetup> forStore(Config settings, ObjectProvider<DataSource> sources) {
    if (ConfigFactory.defaultOverrides().withFallback(settings).hasPath("holdfast.store.url")
        || sources.stream().findAny().isEmpty()) {
      return Optional.empty();
    }
    DataSource source = sources.getIfUnique();
    String product = source == null ? "one of several" : productOf(source);
    return switch (product) {
      case "PostgreSQL" -> Optional.of(StoreSetup.dataSource(requireNonNull(source)));
      // Boot makes one in memory when nothing is configured, which would lose every session.
      case "H2" -> Optional.empty();
      default ->
          throw new IllegalStateException(
              "Holdfast keeps its store in PostgreSQL or in a folder, and the application's database is "
                  + product
                  + ". Set holdfast.store.url.");
    };
  }

  private static String productOf(DataSource source) {
    try (java.sql.Connection connection = source.getConnection()) {
      return connection.getMetaData().getDatabaseProductName();
    } catch (SQLException e) {
      throw new IllegalStateException("Holdfast cannot reach the application's database", e);
    }
  }
}
