package dev.holdfast.session.simulation;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.session.SessionId;
import dev.holdfast.session.internal.fold.OpenTurn;
import dev.holdfast.session.internal.fold.RecordedCall;
import dev.holdfast.session.internal.json.Json;
import dev.holdfast.session.internal.record.Entry;
import dev.holdfast.session.internal.record.Result;
import dev.holdfast.session.internal.wire.Answer;
import dev.holdfast.session.internal.wire.Command;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;

/**
 * Callers that send again until they are answered, as the gateway does, and an operator who tells
 * the truth.
 */
final class Clients {
  private static final long RESEND = 2 * World.SECOND;

  private final World world;
  private final Set<Long> unanswered = new HashSet<>();
  private final Set<String> handled = new HashSet<>();

  Clients(World world) {
    this.world = world;
    for (int turn = world.random.nextInt(1, 4); turn > 0; turn--) {
      SessionId session = anySession();
      String letters =
          Shop.LETTERS
              .chars()
              .filter(letter ->
                  world.chance(
                      letter == 'l' ? 5 : Shop.RARE_LETTERS.indexOf(letter) >= 0 ? 10 : 30))
              .mapToObj(Character::toString)
              .collect(Collectors.joining());
      String requestId = "r" + turn;
      for (int copies = world.chance(30) ? 2 : 1; copies > 0; copies--) {
        Command.Ask ask =
            new Command.Ask(requestId, Json.ofText(letters), world.chance(40), null, null);
        sometime(() -> call(session, ask, answer -> world.promises.answered(session, ask, answer)));
      }
      if ((letters.contains("w") || letters.contains("b")) && world.chance(70)) {
        act(session, new Command.Signal("s" + turn, "go", Json.ofText("signal-" + turn)));
      }
      if (world.chance(20)) {
        act(session, new Command.Cancel("c" + turn, null, "ops", ""));
      }
      if (world.chance(15)) {
        act(session, new Command.Withdraw(requestId, "ops", false));
      }
      sometime(() -> read(session));
    }
    world.time.after(RESEND, this::operate);
  }

  boolean areDone() {
    return unanswered.isEmpty();
  }

  private SessionId anySession() {
    return World.SESSIONS.get(world.chance(70) ? 0 : 1);
  }

  /** Half come so close together that they meet a running turn. */
  private void sometime(Runnable work) {
    world.time.after(
        world.random.nextLong(world.chance(50) ? 100 * World.MILLI : World.BUSY), work);
  }

  private void act(SessionId session, Command.Action action) {
    sometime(() -> call(session, action, answer -> world.promises.acted(session, action, answer)));
  }

  private void read(SessionId session) {
    int before = Promises.count(world.database.state(session).values());
    call(
        session,
        new Command.Read(),
        answer ->
            world.promises.check(
                Promises.count(((Answer.StateIs) answer).values()) >= before, "A read was stale"));
  }

  private void operate() {
    for (SessionId session : World.SESSIONS) {
      OpenTurn turn = world.database.state(session).open();
      for (RecordedCall pending : turn == null ? List.<RecordedCall>of() : turn.pending()) {
        String callId = turn.callId(pending);
        String id = session + " " + callId + " " + pending.tries().rounds();
        if (pending.called().kind() == Entry.Kind.APPROVAL && handled.add(id)) {
          Json yes =
              Json.own("{\"approved\":true,\"operator\":\"ops\",\"comment\":\"\"}".getBytes(UTF_8));
          call(session, new Command.Approve(id, callId, "ops", yes), answer -> {});
        } else if (pending.parked()
            && world.everyProcess.stream().noneMatch(SimulatedProcess::maySend)
            && handled.add(id)) {
          boolean happened = world.shop.hasPerformed(pending.called().key().asText());
          call(
              session,
              new Command.Resolve(
                  id + " " + world.newCallId(),
                  callId,
                  "ops",
                  happened ? Result.of(Json.ofText("paid")) : null,
                  !happened),
              answer -> handled.remove(id));
        }
      }
    }
    world.time.after(RESEND, this::operate);
  }

  private void call(SessionId session, Command command, Consumer<Answer> onAnswer) {
    long id = world.newCallId();
    unanswered.add(id);
    send(session, id, command, onAnswer);
  }

  private void send(SessionId session, long id, Command command, Consumer<Answer> onAnswer) {
    if (unanswered.contains(id)) {
      world
          .any()
          .send(
              session,
              id,
              command,
              answer -> {
                boolean halted =
                    answer instanceof Answer.Refusal refusal
                        && (refusal.kind() == Answer.Refusal.Kind.PARKED
                            || refusal.kind() == Answer.Refusal.Kind.STUCK);
                if (!(answer instanceof Answer.Retry) && !halted && unanswered.remove(id)) {
                  world.note(
                      answer instanceof Answer.Refusal refusal
                          ? refusal.kind().name()
                          : answer.getClass().getSimpleName(),
                      id);
                  onAnswer.accept(answer);
                }
              });
      world.time.after(RESEND, () -> send(session, id, command, onAnswer));
    }
  }
}
