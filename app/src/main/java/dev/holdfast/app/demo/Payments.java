package dev.holdfast.app.demo;

import com.typesafe.config.ConfigFactory;
import dev.holdfast.app.transcript.ToolEndpoint;
import dev.holdfast.persistence.IntegrityEvent;
import dev.holdfast.persistence.concurrent.Futures;
import dev.holdfast.persistence.concurrent.Waiting;
import dev.holdfast.session.EmbeddedHoldfast;
import dev.holdfast.session.Operations;
import dev.holdfast.session.Session;
import dev.holdfast.session.SessionEvent;
import dev.holdfast.session.SessionId;
import dev.holdfast.session.Turn;
import java.net.URI;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.BiConsumer;
import java.util.function.Predicate;
import org.apache.pekko.actor.typed.ActorRef;
import org.apache.pekko.actor.typed.Props;
import org.apache.pekko.actor.typed.javadsl.Adapter;
import org.apache.pekko.actor.typed.javadsl.Behaviors;

/** A node that hosts the demo's agent, which makes one payment a turn. */
@SuppressWarnings(
    "serial") // Pekko's function types are Serializable, but these lambdas stay local.
final class Payments implements AutoCloseable {
  static final SessionId SESSION = new SessionId("payments", "demo");
  static final String RELEASE = "release";
  static final int CHECKPOINT_EVERY = 5;

  /** {@code held} makes the turn wait for a signal before it pays. */
  record Order(long amount, boolean held) {}

  final Session<Order, Long> session;
  final Operations operations;

  private final EmbeddedHoldfast node;
  private final List<Object> events = new CopyOnWriteArrayList<>();

  /** {@code afterPayment} runs between a turn's effect and its end. */
  Payments(Path folder, URI receiver, BiConsumer<Payments, Turn> afterPayment) {
    // With no scrubber, it is recovery that meets the damage, which is what the demos show.
    node =
        EmbeddedHoldfast.start(
            ConfigFactory.parseMap(
                Map.of(
                    "holdfast.store.url",
                    folder.toString(),
                    "holdfast.sessions.snapshot-every",
                    CHECKPOINT_EVERY,
                    "holdfast.scrubber.enabled",
                    false,
                    "holdfast.sessions.sweep-interval",
                    "100ms")));
    ActorRef<Object> listener =
        node.system()
            .systemActorOf(
                Behaviors.receiveMessage(event -> {
                  events.add(event);
                  return Behaviors.same();
                }),
                "demo",
                Props.empty());
    List.of(SessionEvent.class, IntegrityEvent.class)
        .forEach(type ->
            node.system()
                .classicSystem()
                .eventStream()
                .subscribe(Adapter.toClassic(listener), type));
    operations = node.holdfast().operations();
    ToolEndpoint provider = new ToolEndpoint(receiver);
    session =
        node.holdfast()
            .register(
                SESSION.agent(),
                Order.class,
                Long.class,
                (turn, order) -> {
                  if (order.held()) {
                    turn.awaitSignal(RELEASE, Boolean.class);
                  }
                  String reference =
                      turn.effect(
                          "pay",
                          order,
                          String.class,
                          (input, key) -> {
                            provider.post(input, key);
                            return key.substring(0, 8);
                          });
                  afterPayment.accept(this, turn);
                  long total = turn.state().get("total", Long.class).orElse(0L) + order.amount();
                  turn.state().put("total", total);
                  turn.state().append("references", reference);
                  return total;
                })
            .get(SESSION.name());
  }

  /** Runs turns 1 to {@code last}, waits for each checkpoint, and returns the total paid. */
  long pay(int last) {
    long total = 0;
    for (long turn = 1; turn <= last; turn++) {
      total = Futures.join(session.ask("order-" + turn, new Order(100 * turn, false)));
      long ended = turn;
      if (turn % CHECKPOINT_EVERY == 0) {
        awaitEvent(SessionEvent.Checkpointed.class, checkpoint -> checkpoint.turn() == ended);
      }
    }
    return total;
  }

  <E> List<E> events(Class<E> type) {
    return events.stream().filter(type::isInstance).map(type::cast).toList();
  }

  <E> E awaitEvent(Class<E> type, Predicate<E> wanted) {
    Waiting.until(type.getSimpleName(), () -> events(type).stream().anyMatch(wanted));
    return events(type).stream().filter(wanted).findFirst().orElseThrow();
  }

  @Override
  public void close() {
    node.close();
  }
}
