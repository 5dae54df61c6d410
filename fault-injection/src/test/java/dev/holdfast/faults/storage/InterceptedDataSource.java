package dev.holdfast.faults.storage;

import com.zaxxer.hikari.HikariDataSource;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.function.Consumer;
import javax.sql.DataSource;

/**
 * A pool that can be cut off, and that tells of each write and commit once the database has done
 * it.
 */
final class InterceptedDataSource implements AutoCloseable {
  private final HikariDataSource pool = new HikariDataSource();
  private volatile boolean reachable = true;
  private volatile Consumer<String> afterStep = step -> {};

  private volatile Runnable beforeConnection = () -> {};

  InterceptedDataSource(String url) {
    pool.setJdbcUrl(url);
    pool.setMinimumIdle(1);
  }

  void setReachable(boolean value) {
    reachable = value;
  }

  void afterEachStep(Consumer<String> listener) {
    afterStep = listener;
  }

  void beforeEachConnection(Runnable listener) {
    beforeConnection = listener;
  }

  DataSource dataSource() {
    return intercept(DataSource.class, pool, "");
  }

  private <T> T intercept(Class<T> type, Object target, String sql) {
    return type.cast(
        Proxy.newProxyInstance(
            getClass().getClassLoader(),
            new Class<?>[] {type},
            (proxy, method, arguments) -> call(target, method, arguments, sql)));
  }

  private Object call(Object target, Method method, Object[] arguments, String sql)
      throws Throwable {
    String name = method.getName();
    if (name.equals("getConnection")) {
      beforeConnection.run();
      if (!reachable) {
        throw new SQLException("Connection refused", "08001");
      }
    }
    Object result;
    try {
      result = method.invoke(target, arguments);
    } catch (InvocationTargetException e) {
      throw e.getCause();
    }
    if (name.equals("commit")) {
      afterStep.accept("COMMIT");
    } else if (name.startsWith("execute")
        && sql.matches("(?s)(INSERT|UPDATE|DELETE|CHECKPOINT).*")) {
      afterStep.accept(sql);
    }
    return switch (name) {
      case "getConnection" -> intercept(Connection.class, result, "");
      case "prepareStatement" -> intercept(PreparedStatement.class, result, (String) arguments[0]);
      default -> result;
    };
  }

  @Override
  public void close() {
    pool.close();
  }
}
