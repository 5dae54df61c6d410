package dev.holdfast.faults.cluster.node;

import static java.util.Objects.requireNonNull;

import dev.holdfast.faults.cluster.history.Redelivery;
import dev.holdfast.session.Agent;
import dev.holdfast.session.Call;
import dev.holdfast.session.InDoubt;
import dev.holdfast.session.SessionId;
import dev.holdfast.session.Turn;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongFunction;

/**
 * The agent under test. A turn changes the state on both sides of one effect, and replies with its
 * number.
 */
public final class ScenarioAgent implements Agent<Redelivery, Long> {
  public static final String NAME = "clerk";
  static final String BEGUN = "begun";
  static final String ENDED = "ended";

  private final Pipe pipe;
  private final Holds holds;
  private final AtomicLong ids = new AtomicLong();
  private final Map<Long, CompletableFuture<Optional<Long>>> waiting = new ConcurrentHashMap<>();

  ScenarioAgent(Pipe pipe, Holds holds) {
    this.pipe = pipe;
    this.holds = holds;
  }

  public static SessionId id(String session) {
    return new SessionId(NAME, session);
  }

  @Override
  public Long run(Turn turn, Redelivery policy) {
    String session = turn.sessionId().name();
    InDoubt<Long> inDoubt =
        switch (policy) {
          case PARK -> InDoubt.park();
          case SEND_AGAIN -> InDoubt.sendAgain();
          case ASK_PROVIDER ->
              InDoubt.askProvider(key -> exchange(id -> new Report.LookUp(id, key)));
        };
    turn.state().append(BEGUN, turn.requestId());
    turn.effect(
        Call.of("deliver", Long.class).whenInDoubt(inDoubt),
        turn.requestId(),
        (requestId, key) -> {
          holds.reach(Moment.EFFECT_UNSENT, session);
          long ticket =
              exchange(id -> new Report.Deliver(id, session, requestId, policy, key)).orElseThrow();
          holds.reach(Moment.EFFECT_SENT, session);
          return ticket;
        });
    turn.state().append(ENDED, turn.requestId());
    return turn.number();
  }

  void answered(Order.Ticket ticket) {
    requireNonNull(waiting.remove(ticket.id())).complete(Optional.ofNullable(ticket.ticket()));
  }

  private Optional<Long> exchange(LongFunction<Report> question) {
    long id = ids.incrementAndGet();
    CompletableFuture<Optional<Long>> answer = new CompletableFuture<>();
    waiting.put(id, answer);
    pipe.send(question.apply(id));
    return answer.join();
  }
}
