package dev.holdfast.session.simulation;

import dev.holdfast.persistence.internal.ledger.Head;
import dev.holdfast.session.SessionId;
import dev.holdfast.session.internal.fold.Fold;
import dev.holdfast.session.internal.fold.SessionState;
import dev.holdfast.session.internal.record.RecordCodec;
import dev.holdfast.session.internal.session.Input;
import dev.holdfast.session.internal.session.LiveSession;
import dev.holdfast.session.internal.session.SessionActor;
import dev.holdfast.session.internal.session.SessionRecord;
import dev.holdfast.session.internal.wire.Message;
import dev.holdfast.session.internal.wire.Request;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/**
 * Keeps to the rules of Pekko's event-sourced actor: messages in order, none during a recovery or a
 * write, and a stop when either fails.
 */
final class SimulatedActor implements SessionActor {
  private final World world;
  private final SimulatedProcess process;
  private final SessionId id;
  private final LiveSession session;
  private final Queue<Message> mailbox = new ArrayDeque<>();
  private final Map<Message, Object> timers = new HashMap<>();
  private boolean busy = true;
  private boolean stopping;
  private boolean stopped;

  SimulatedActor(World world, SimulatedProcess process, SessionId id) {
    this.world = world;
    this.process = process;
    this.id = id;
    this.session = new LiveSession(process.host, id, this);
    afterStore(
        process.lane.readHead(id.streamId()),
        head -> {
          SessionState state = SessionState.EMPTY;
          for (byte[] payload :
              world.database.payloads(id.streamId()).subList(0, (int) head.sequence())) {
            state = Fold.apply(state, RecordCodec.decode(payload));
          }
          session.recovered(state);
        });
  }

  boolean isStopped() {
    return stopped;
  }

  @Override
  public void tell(Message message) {
    if (!stopped && (!(message instanceof Request request) || session.admit(request))) {
      mailbox.add(message);
      process.execute(this::receive);
    }
  }

  private void receive() {
    while (!busy && !stopped && !mailbox.isEmpty()) {
      handle(() -> session.receive(mailbox.remove()));
    }
  }

  @Override
  public void remind(Message message, Duration after) {
    Object timer = new Object();
    timers.put(message, timer);
    process.after(
        after.toNanos(),
        () -> {
          if (timers.remove(message, timer)) {
            tell(message);
          }
        });
  }

  @Override
  public void persist(SessionRecord record, Runnable whenDurable) {
    world.promises.check(!busy, "An actor began a write during another");
    busy = true;
    afterStore(new SimulatedRecords(world, process).write(id, record), head -> whenDurable.run());
  }

  private void afterStore(CompletableFuture<Head> answer, Consumer<Head> then) {
    var _ =
        answer.whenCompleteAsync(
            (head, failure) -> {
              handle(() -> {
                if (failure == null) {
                  then.accept(head);
                } else {
                  world.note("actor failed", failure.getClass().getSimpleName());
                  session.failed(failure);
                  stop();
                }
              });
              busy = false;
              receive();
            },
            process::execute);
  }

  private void handle(Runnable work) {
    try {
      work.run();
    } catch (RuntimeException e) {
      world.promises.check(
          false,
          "An actor threw " + e + " at " + e.getStackTrace()[0] + " from " + e.getStackTrace()[1]);
    }
    if (stopping && !stopped) {
      stopped = true;
      session.stopped();
    }
  }

  @Override
  public void passivate() {
    tell(new Input.Leave());
  }

  @Override
  public void stop() {
    stopping = true;
  }
}
