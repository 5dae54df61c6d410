package dev.holdfast.session.simulation;

import dev.holdfast.session.AgentDefinition;
import dev.holdfast.session.Call;
import dev.holdfast.session.InDoubt;
import dev.holdfast.session.NotPerformedException;
import dev.holdfast.session.Turn;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;

/** The agent, and the receiver of its effects. The letters of a request say what its turn does. */
final class Shop {
  static final String LETTERS = "tswaqrl";

  private static final Duration BACK_OFF = Duration.ofSeconds(1);

  private final World world;

  /** By key, how often the receiver has done the work. */
  private final Map<String, Integer> performed = new HashMap<>();

  Shop(World world) {
    this.world = world;
  }

  boolean hasPerformed(String key) {
    return performed.containsKey(key);
  }

  AgentDefinition<String, String> agent(SimulatedProcess process) {
    return AgentDefinition.of(
            "shop", String.class, String.class, (turn, request) -> run(process, turn, request))
        .cleanIf(thrown -> world.planted == PlantedFault.TIMEOUT_IS_CLEAN);
  }

  private String run(SimulatedProcess process, Turn turn, String request) {
    Call<String> call = Call.of("pay", String.class).withRetries(3, BACK_OFF);
    if (request.contains("t")) {
      turn.step(
          Call.of("think", String.class).withRetries(3, BACK_OFF),
          "",
          none -> {
            process.pass(world.random.nextLong(200 * World.MILLI));
            refuseSometimes();
            return "thought";
          });
    }
    pay(process, turn, call, "first", false);
    if (request.contains("l")) {
      // So long a turn waits on its thread.
      IntStream.range(0, 32).forEach(look -> turn.now());
      turn.step(
          "rest",
          "",
          String.class,
          none -> {
            process.pass(5 * World.MILLI);
            return "";
          });
      turn.sleep(Duration.ofMillis(3));
    }
    String signal =
        request.contains("w")
            ? turn.awaitSignal("go", String.class, Duration.ofSeconds(3)).orElse("")
            : "";
    if (request.contains("s")) {
      turn.sleep(Duration.ofSeconds(1));
    }
    if (request.contains("a")) {
      turn.awaitApproval("boss", request);
    }
    if (request.contains("r")) {
      pay(process, turn, call.whenInDoubt(InDoubt.sendAgain()), "resent", true);
    }
    if (request.contains("q")) {
      pay(
          process,
          turn,
          call.whenInDoubt(
              InDoubt.askProvider(key -> Optional.of("paid").filter(paid -> hasPerformed(key)))),
          "asked",
          true);
    }
    int count = turn.state().get("count", Integer.class).orElse(0) + 1;
    turn.state().put("count", count);
    return count + " " + signal;
  }

  private void pay(
      SimulatedProcess process, Turn turn, Call<String> call, String what, boolean honoursKeys) {
    String payment = turn.sessionId() + " " + turn.requestId() + " " + what;
    turn.effect(
        call,
        payment,
        (input, key) -> {
          world.promises.sent(payment, key);
          world.mayStrike(process);
          process.pass(world.random.nextLong(20 * World.MILLI));
          refuseSometimes();
          timeOutSometimes();
          if (!honoursKeys || !hasPerformed(key)) {
            world.note("performed", payment);
            world.promises.check(
                performed.merge(key, 1, Integer::sum) == 1, "An effect was performed twice");
          }
          process.pass(world.random.nextLong(20 * World.MILLI));
          timeOutSometimes();
          return "paid";
        });
  }

  private void refuseSometimes() {
    if (world.chance(8)) {
      throw withoutStack(new NotPerformedException("busy"));
    }
  }

  private void timeOutSometimes() throws SocketTimeoutException {
    if (world.chance(4)) {
      world.note("timeout", "of a tool");
      throw withoutStack(new SocketTimeoutException());
    }
  }

  /** Recording the stack would take most of the simulation's time. */
  private static <T extends Throwable> T withoutStack(T thrown) {
    thrown.setStackTrace(new StackTraceElement[0]);
    return thrown;
  }
}
