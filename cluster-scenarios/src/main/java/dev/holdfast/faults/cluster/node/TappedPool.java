package dev.holdfast.faults.cluster.node;

import com.zaxxer.hikari.HikariDataSource;
import dev.holdfast.faults.internal.Proxies;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.function.UnaryOperator;

/**
 * The node's connections to the store. It finds the moments of a repair or an append by who is
 * calling.
 */
final class TappedPool extends HikariDataSource {
  private final Holds holds;
  private final UnaryOperator<String> rewrite;

  TappedPool(String url, Holds holds, UnaryOperator<String> rewrite) {
    this.holds = holds;
    this.rewrite = rewrite;
    setJdbcUrl(url);
    setMaximumPoolSize(16);
    setMinimumIdle(1);
    setConnectionTimeout(2_000);
    setValidationTimeout(1_000);
  }

  @Override
  public Connection getConnection() throws SQLException {
    String callers = holds.anyArmed() ? NodeMain.callers() : "";
    boolean repair = callers.contains("Database.write Repairer.repair ");
    boolean append = callers.contains("GroupAppend.commit ");
    if (repair) {
      holds.reach(Moment.REPAIR_PLANNED, "");
    } else if (callers.contains("Planner.") && callers.contains("Source.read ")) {
      holds.reach(Moment.READING_MIRROR, "");
    }
    Connection connection = super.getConnection();
    return Proxies.of(
        Connection.class,
        (proxy, method, arguments) -> {
          boolean commit = method.getName().equals("commit");
          if (method.getName().equals("prepareStatement")) {
            arguments[0] = rewrite.apply((String) arguments[0]);
          } else if (commit && (repair || append)) {
            holds.reach(repair ? Moment.REPAIR_UNCOMMITTED : Moment.APPEND_UNCOMMITTED, "");
          }
          Object result = Proxies.forward(connection, method, arguments);
          if (commit && repair) {
            holds.reach(Moment.REPAIR_COMMITTED, "");
          }
          return result;
        });
  }
}
