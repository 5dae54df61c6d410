package dev.holdfast.persistence;

import java.nio.file.Path;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;

/**
 * Where a database is and how to reach it.
 *
 * @param url a JDBC URL for H2 or PostgreSQL; ignored when {@code dataSource} is given
 * @param schema the schema that holds the tables, or empty for the database's default
 */
public record StoreLocation(
    String url, String user, String password, String schema, @Nullable DataSource dataSource) {
  /** The name of the H2 database inside a store's folder. */
  public static final String H2_NAME = "holdfast";

  /** A JDBC URL as it is, or anything else as the folder of an embedded H2 store. */
  public static StoreLocation of(String folderOrUrl) {
    return folderOrUrl.startsWith("jdbc:")
        ? new StoreLocation(folderOrUrl, "", "", "", null)
        : of(Path.of(folderOrUrl));
  }

  /** The embedded H2 store in {@code folder}. */
  public static StoreLocation of(Path folder) {
    String file = folder.toAbsolutePath().normalize().resolve(H2_NAME).toString();
    if (file.contains(";")) {
      throw new StoreSetupException(
          "H2 cannot keep a store in a path that has a semicolon: " + folder);
    }
    return new StoreLocation("jdbc:h2:file:" + file, "", "", "", null);
  }

  public StoreLocation withCredentials(String newUser, String newPassword) {
    return new StoreLocation(url, newUser, newPassword, schema, dataSource);
  }

  public StoreLocation withSchema(String newSchema) {
    return new StoreLocation(url, user, password, newSchema, dataSource);
  }

  public StoreLocation withDataSource(DataSource newDataSource) {
    return new StoreLocation(url, user, password, schema, newDataSource);
  }

  /** The location without credentials or URL options, fit for logs and receipts. */
  @Override
  public String toString() {
    if (dataSource != null) {
      return "the application's DataSource";
    }
    return url.replaceFirst("(?s)[?;].*", "")
        .replaceFirst("//[^/]*@", "//")
        .replaceFirst("^jdbc:h2:file:(.*)[/\\\\]" + H2_NAME + "$", "$1");
  }
}
