package dev.holdfast.session;

import static dev.holdfast.session.TestNode.eventually;
import static dev.holdfast.session.TestNode.get;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.annotation.JsonSubTypes;
import com.fasterxml.jackson.annotation.JsonTypeInfo;
import com.fasterxml.jackson.core.type.TypeReference;
import com.fasterxml.jackson.databind.node.NullNode;
import dev.holdfast.persistence.testing.Backend;
import dev.holdfast.persistence.testing.TestDatabase;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Values that cannot be kept, and JSON that a deploy or a sender makes unreadable. */
class ValuesInTurnsTest {
  @TempDir Path folder;
  private final List<Long> paid = new CopyOnWriteArrayList<>();

  static final class Fluent {
    private long cents;

    long cents() {
      return cents;
    }
  }

  record Quote(long cents) {}

  record Renamed(long amountCents) {}

  record Delivery(int parcels) {}

  @JsonTypeInfo(use = JsonTypeInfo.Id.NAME, property = "kind")
  @JsonSubTypes({@JsonSubTypes.Type(Flight.class), @JsonSubTypes.Type(Hotel.class)})
  sealed interface Leg {}

  record Flight(String city) implements Leg {}

  record Hotel(String city) implements Leg {}

  private Fluent fluent() {
    Fluent money = new Fluent();
    money.cents = 4200;
    return money;
  }

  @Test
  void aValueThatWouldLoseAFieldIsRefusedBeforeAnythingRestsOnIt() {
    List<Agent<String, String>> agents =
        List.of(
            (turn, request) ->
                "" + paid.add(turn.step("quote", "", Fluent.class, input -> fluent()).cents()),
            (turn, request) ->
                ""
                    + turn.effect(
                            "pay", "", Fluent.class, (input, key) -> paid.add(1L) ? fluent() : null)
                        .cents(),
            (turn, request) ->
                ""
                    + turn.effect(
                        "pay", fluent(), Boolean.class, (input, key) -> paid.add(input.cents())),
            (turn, request) -> turn.awaitApproval("pay", fluent()).operator());
    try (TestNode node = new TestNode(Backend.H2.create(folder))) {
      for (Agent<String, String> agent : agents) {
        assertThatThrownBy(() -> get(node.session("a" + agents.indexOf(agent), agent).ask("r", "")))
            .isInstanceOf(SessionException.TurnFailed.class)
            .hasMessageContaining("field cents of " + Fluent.class.getName());
      }
      assertThatThrownBy(() ->
              node.embedded
                  .holdfast()
                  .register("b", Fluent.class, String.class, (turn, money) -> ""))
          .hasMessageContaining("field cents");
    }
    assertThat(paid).isEmpty();
  }

  @Test
  void aListWithTypeIdsIsARequestAResultStateAndAReply() {
    TypeReference<List<Leg>> legs = new TypeReference<>() {};
    List<Leg> trip = List.of(new Flight("Oslo"), new Hotel("Oslo"));
    try (TestNode node = new TestNode(Backend.H2.create(folder))) {
      Agent<List<Leg>, List<Leg>> agent =
          (turn, request) -> {
            turn.state()
                .put("legs", turn.effect(Call.of("book", legs), request, (input, key) -> input));
            return turn.state().get("legs", legs).orElseThrow();
          };
      assertThat(
              get(
                  node.embedded
                      .holdfast()
                      .register(AgentDefinition.of("a", legs, legs, agent))
                      .get("s")
                      .ask("r", trip)))
          .isEqualTo(trip);
    }
  }

  private <T> AgentDefinition<T, Boolean> paying(
      String source, Class<T> type, T quote, java.util.function.ToLongFunction<T> cents) {
    Class<?> requestType = source.equals("request") ? type : Object.class;
    Agent<T, Boolean> agent =
        (turn, request) -> {
          if (source.equals("state") && turn.number() == 1) {
            turn.state().put("quote", quote);
            return false;
          }
          T read =
              switch (source) {
                case "request" -> request;
                case "result" -> turn.step("quote", "", type, input -> quote);
                case "signal" -> turn.awaitSignal("quote", type);
                default -> turn.state().get("quote", type).orElseThrow();
              };
          turn.awaitApproval("pay", "");
          return turn.effect(
              "pay", cents.applyAsLong(read), Boolean.class, (input, key) -> paid.add(input));
        };
    return new AgentDefinition<>(source, requestType, Boolean.class, agent, thrown -> false);
  }

  @Test
  void aFieldThatIsRenamedUnderAWaitingTurnIsADivergence() {
    TestDatabase database = Backend.H2.create(folder);
    List<String> sources = List.of("request", "result", "signal", "state");
    Quote quote = new Quote(4200);
    try (TestNode node = new TestNode(database)) {
      for (String source : sources) {
        Session<Quote, Boolean> session =
            node.embedded
                .holdfast()
                .register(paying(source, Quote.class, quote, Quote::cents))
                .get("s");
        if (source.equals("state")) {
          get(session.ask("first", quote));
        }
        get(session.signal("s", "quote", quote));
        get(session.submit("r", quote));
        node.awaitStatus(session.id(), SessionStatus.AWAITING_APPROVAL);
      }
    }
    try (TestNode node = new TestNode(database)) {
      for (String source : sources) {
        AgentDefinition<Renamed, Boolean> renamed =
            paying(source, Renamed.class, new Renamed(4200), Renamed::amountCents);
        SessionId id = node.embedded.holdfast().register(renamed).get("s").id();
        assertThat(
                node.read(archive -> archive.checkUnfinishedTurn(id, renamed))
                    .orElseThrow()
                    .problem())
            .contains("amountCents");
        get(
            node.operations.answer(
                id, node.pending(id).get(0).id(), new Approval(true, "ops", "")));
        node.awaitStatus(id, SessionStatus.DIVERGED);
      }
    }
    assertThat(paid).isEmpty();
    try (TestNode node = new TestNode(database)) {
      sources.forEach(source ->
          node.embedded.holdfast().register(paying(source, Quote.class, quote, Quote::cents)));
      eventually(() -> paid.equals(Collections.nCopies(4, 4200L)));
    }
  }

  @Test
  void aDivergedTurnThatIsTriedAgainWritesNothingMore() {
    AtomicReference<String> name = new AtomicReference<>("old");
    try (Log log = new Log();
        TestNode node = new TestNode(Backend.H2.create(folder))) {
      Session<String, String> session =
          node.session(
              "a",
              (turn, request) -> {
                turn.progress("Starting");
                return turn.step(name.getAndSet("new"), "", String.class, input -> "")
                    + turn.awaitSignal("go", String.class);
              });
      get(session.signal("s", "go", "done"));
      assertThatThrownBy(() -> get(session.ask("r", "")))
          .isInstanceOf(SessionException.Diverged.class);
      List<String> history = node.history(session.id());
      assertThatThrownBy(() -> get(session.ask("r", "")))
          .isInstanceOf(SessionException.Diverged.class);

      assertThat(node.history(session.id())).isEqualTo(history).endsWith("turn 1 diverged");
      assertThat(log.warnings(session.id())).hasSize(1);
    }
  }

  @Test
  void aSignalThatDoesNotFitIsSetAsideAndTheTurnTakesTheNext() {
    try (Log log = new Log();
        TestNode node = new TestNode(Backend.H2.create(folder))) {
      Session<String, String> session =
          node.session(
              "a",
              (turn, request) ->
                  ""
                      + turn.awaitSignal("delivery", Delivery.class, Duration.ofDays(1))
                          .orElseThrow()
                          .parcels());
      CompletionStage<String> reply = session.ask("r", "");
      List<Object> signals =
          List.of(
              Map.of("parcels", "two"),
              Map.of("parcel", 2),
              Map.of("parcels", 2.5),
              NullNode.getInstance(),
              Map.of("parcels", 3));
      signals.forEach(
          signal -> get(session.signal("s" + signals.indexOf(signal), "delivery", signal)));

      assertThat(get(reply)).isEqualTo("3");
      assertThat(node.history(session.id()))
          .filteredOn(line -> line.contains("set a signal aside"))
          .hasSize(4);
      assertThat(log.warnings(session.id())).hasSize(4).noneMatch(line -> line.contains("two"));
    }
  }
}
