package dev.holdfast.benchmarks.journal;

import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Properties;

/** Gives the stock plugin our durability: H2 by itself does not force a commit to disk. */
public final class SyncingH2Driver extends org.h2.Driver {
  @Override
  public Connection connect(String url, Properties info) throws SQLException {
    Connection connection = super.connect(url + ";WRITE_DELAY=0", info);
    return (Connection)
        Proxy.newProxyInstance(
            getClass().getClassLoader(),
            new Class<?>[] {Connection.class},
            (proxy, method, arguments) -> {
              try {
                Object result = method.invoke(connection, arguments);
                if (method.getName().equals("commit")) {
                  try (Statement statement = connection.createStatement()) {
                    statement.execute("CHECKPOINT SYNC");
                  }
                }
                return result;
              } catch (InvocationTargetException e) {
                throw e.getCause();
              }
            });
  }
}
