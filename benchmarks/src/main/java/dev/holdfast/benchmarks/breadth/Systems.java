package dev.holdfast.benchmarks.breadth;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import com.zaxxer.hikari.HikariDataSource;
import dev.holdfast.benchmarks.Check;
import dev.holdfast.benchmarks.sessions.Chats;
import dev.holdfast.persistence.concurrent.Futures;
import dev.holdfast.session.Call;
import dev.holdfast.session.Calls;
import dev.holdfast.session.EmbeddedHoldfast;
import dev.holdfast.session.Holdfast;
import dev.holdfast.session.Limit;
import dev.holdfast.session.Progress;
import dev.holdfast.session.Schedule;
import dev.holdfast.session.Session;
import dev.holdfast.session.Sessions;
import dev.holdfast.session.Transactions;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.apache.pekko.actor.typed.ActorSystem;
import org.apache.pekko.stream.javadsl.JavaFlowSupport;
import org.apache.pekko.stream.javadsl.Sink;

/** The features for systems of agents. Each is used once for every few messages of the input. */
@SuppressWarnings(
    "serial") // Pekko's function types are Serializable, but these lambdas stay local.
final class Systems {
  private static final int MESSAGES_TO_A_USE = 4;
  private static final Limit LIMIT = Limit.atOnce("vendor", 5);

  private final Pass pass;
  private final Holdfast holdfast;
  private final ActorSystem<?> system;
  private final List<JsonNode> messages;
  private final int uses;

  Systems(Pass pass, EmbeddedHoldfast node) {
    this.pass = pass;
    this.holdfast = node.holdfast();
    this.system = node.system();
    this.messages = pass.input.messages();
    this.uses = Math.min(1000, messages.size() / MESSAGES_TO_A_USE);
  }

  void measure() throws Exception {
    inbox();
    children();
    inOneTurn();
    schedules();
    progress();
    chats();
  }

  /** A turn for each message, through each adapter. */
  private void chats() throws Exception {
    for (String adapter : List.of("durable-chat", "ai-services", "chat-client")) {
      AtomicInteger said = new AtomicInteger();
      Session<String, String> session =
          holdfast
              .register(
                  adapter,
                  String.class,
                  String.class,
                  requireNonNull(Chats.ALL.get(adapter))
                      .apply(() -> messages.get(said.getAndIncrement()).toString()))
              .get("java");
      pass.once(
          "java " + adapter,
          () ->
              IntStream.range(0, uses)
                  .forEach(i ->
                      Check.that(
                          Futures.join(session.ask("r" + i, "Question " + i))
                              .equals(messages.get(i).toString()),
                          "Another answer")));
    }
  }

  private void inbox() throws Exception {
    Session<JsonNode, Integer> session =
        holdfast
            .register(
                "inbox",
                JsonNode.class,
                Integer.class,
                (turn, message) -> turn.number() == 1 ? turn.awaitSignal("go", Integer.class) : 0)
            .get("java");
    Futures.join(session.submit("first", messages.get(0)));
    pass.once(
        "java queue",
        () ->
            IntStream.range(0, uses)
                .forEach(i -> Futures.join(session.submit("r" + i, messages.get(i)))));
    pass.repeated(
        "java waiting-for",
        () -> Check.equal("Queued", Futures.join(session.waitingFor()).queued().size(), uses));
    pass.once(
        "java withdraw",
        () -> IntStream.range(0, uses / 2).forEach(i -> Futures.join(session.withdraw("r" + i))));
    pass.once(
        "java drain",
        () -> {
          Futures.join(session.signal("s", "go", 1));
          Futures.join(session.ask("r" + (uses - 1), messages.get(uses - 1)));
        });
    Session<JsonNode, Integer> answering =
        holdfast
            .register(
                "answering",
                JsonNode.class,
                Integer.class,
                (turn, first) ->
                    turn.whileAnswering(
                        JsonNode.class,
                        (calls, message) -> message.size(),
                        calls -> calls.awaitSignal("go", Integer.class)))
            .get("java");
    Futures.join(answering.submit("first", messages.get(0)));
    pass.once(
        "java answers",
        () ->
            IntStream.range(0, uses)
                .forEach(i ->
                    Check.equal(
                        "Fields",
                        Futures.join(answering.ask("r" + i, messages.get(i))),
                        messages.get(i).size())));
  }

  private void children() throws Exception {
    Sessions<JsonNode, JsonNode> echoes =
        holdfast.register("echo", JsonNode.class, JsonNode.class, (turn, message) -> message);
    Turns.oneTurn(
        pass,
        holdfast,
        "children",
        uses,
        (turn, i) -> turn.ask(echoes.get("one-by-one-" + i), messages.get(i)));
    Turns.oneTurn(
        pass,
        holdfast,
        "fan-out",
        1,
        (turn, once) ->
            turn.parallel(
                IntStream.range(0, uses)
                    .<Calls.Branch<JsonNode>>mapToObj(
                        i -> calls -> calls.ask(echoes.get("at-once-" + i), messages.get(i)))
                    .toList()));
    Turns.oneTurn(
        pass,
        holdfast,
        "starts",
        uses,
        (turn, i) -> {
          turn.signal(echoes.get("started"), "news", messages.get(i));
          if (i < uses - 1) {
            turn.start(echoes.get("started"), messages.get(i));
          } else {
            turn.ask(echoes.get("started"), messages.get(i));
          }
        });
  }

  private void inOneTurn() throws Exception {
    Turns.oneTurn(
        pass,
        holdfast,
        "races",
        uses,
        (turn, i) ->
            turn.race(
                List.<Calls.Branch<JsonNode>>of(
                    calls -> calls.step("find", i, JsonNode.class, messages::get),
                    calls -> calls.awaitSignal("never", JsonNode.class))));
    Call<JsonNode> limited = Call.of("send", JsonNode.class).withLimit(LIMIT);
    Turns.oneTurn(
        pass,
        holdfast,
        "limits",
        1,
        (turn, once) ->
            turn.parallel(
                IntStream.range(0, uses)
                    .<Calls.Branch<JsonNode>>mapToObj(
                        i -> calls -> calls.effect(limited, i, (input, key) -> messages.get(input)))
                    .toList()));
    Turns.oneTurn(
        pass,
        holdfast,
        "trim",
        messages.size(),
        (turn, i) -> {
          turn.state().append("window", messages.get(i));
          turn.state().trim("window", uses);
        });
    try (HikariDataSource pool = new HikariDataSource()) {
      pool.setJdbcUrl(pass.newDatabase().url());
      Transactions database = Transactions.on(pool);
      Turns.oneTurn(
          pass,
          holdfast,
          "transactions",
          uses,
          (turn, i) ->
              turn.transaction(
                  "book", database, i, JsonNode.class, (connection, input) -> messages.get(input)));
    }
  }

  private void schedules() throws Exception {
    Session<JsonNode, JsonNode> job =
        holdfast.sessions("echo", JsonNode.class, JsonNode.class).get("scheduled");
    Schedule yearly = Schedule.every(Duration.ofDays(365)).whenOverlapping(Schedule.Overlap.QUEUE);
    int count = pass.input.conversations().size();
    pass.once(
        "java schedules",
        () ->
            IntStream.range(0, count)
                .forEach(i -> {
                  Futures.join(holdfast.schedules().put("s" + i, yearly, job, messages.get(i)));
                  Check.equal(
                      "Firings",
                      Futures.join(holdfast.schedules().trigger("s" + i, "benchmark")).fired(),
                      1);
                }));
    pass.repeated(
        "java list-schedules",
        () -> Check.equal("Schedules", Futures.join(holdfast.schedules().list()).size(), count));
  }

  private void progress() throws Exception {
    Session<Integer, Integer> session =
        holdfast
            .register(
                "streaming",
                Integer.class,
                Integer.class,
                (turn, count) -> {
                  messages.forEach(message -> turn.progress(message.toString()));
                  return turn.awaitSignal("never", Integer.class);
                })
            .get("java");
    Futures.join(session.submit("1", 0));
    pass.repeated(
        "java resumed-progress",
        () ->
            Check.equal(
                "Texts",
                Futures.join(
                        JavaFlowSupport.Source.fromPublisher(session.progressAfter(""))
                            .filter(progress -> progress.kind() == Progress.Kind.TEXT)
                            .take(messages.size())
                            .runWith(Sink.seq(), system))
                    .size(),
                messages.size()));
  }
}
