package dev.holdfast.faults.examples;

import dev.holdfast.session.Agent;
import dev.holdfast.session.Call;
import dev.holdfast.session.Calls;
import dev.holdfast.session.Limit;
import dev.holdfast.session.Schedule;
import dev.holdfast.session.Session;
import dev.holdfast.session.Sessions;
import dev.holdfast.session.Transactions;
import dev.holdfast.session.Turn;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.time.Duration;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.List;
import javax.sql.DataSource;

/** Has three specialists judge a complaint, gets a refund approved, and books it. */
public final class TriageAgent implements Agent<String, String> {
  public static final List<String> TOPICS = List.of("billing", "shipping", "fraud");
  public static final Schedule NIGHTLY = Schedule.cron("30 2 * * *", ZoneId.of("Europe/Berlin"));

  private static final Call<Long> ASSESS =
      Call.of("assess", Long.class).withLimit(Limit.atOnce("vendor", 2));

  private final Sessions<String, Long> specialists;
  private final Transactions ledger;

  public TriageAgent(Sessions<String, Long> specialists, DataSource database) {
    this.specialists = specialists;
    this.ledger = Transactions.on(database);
  }

  /** Gives the cents that the vendor finds to be owed, on the topic that names its session. */
  public static Agent<String, Long> specialist(Calls.Tool<String, Long> vendor) {
    return (turn, complaint) ->
        turn.effect(ASSESS, turn.sessionId().name() + ": " + complaint, vendor);
  }

  @Override
  public String run(Turn turn, String complaint) {
    List<Calls.Branch<Long>> opinions = new ArrayList<>();
    for (String topic : TOPICS) {
      Session<String, Long> specialist = specialists.get(turn.sessionId().name() + "/" + topic);
      opinions.add(calls -> calls.ask(specialist, complaint));
    }
    long cents = turn.failFast(opinions).stream().mapToLong(Long::longValue).sum();
    turn.whileAnswering(
        String.class,
        (calls, message) -> "Your refund of " + cents + " cents awaits approval",
        calls -> calls.awaitApproval("refund", cents, Duration.ofDays(3)));
    turn.transaction("book", ledger, cents, Integer.class, TriageAgent::book);
    return "Refunded " + cents + " cents";
  }

  private static int book(Connection connection, long cents) throws SQLException {
    try (PreparedStatement insert = connection.prepareStatement("INSERT INTO ledger VALUES (?)")) {
      insert.setLong(1, cents);
      return insert.executeUpdate();
    }
  }
}
