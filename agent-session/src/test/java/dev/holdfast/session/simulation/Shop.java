package dev.holdfast.session.simulation;

import dev.holdfast.session.AgentDefinition;
import dev.holdfast.session.Call;
import dev.holdfast.session.Calls;
import dev.holdfast.session.Handles;
import dev.holdfast.session.InDoubt;
import dev.holdfast.session.NotPerformedException;
import dev.holdfast.session.Session;
import dev.holdfast.session.Turn;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;

/** The agent, and the receiver of its effects. The letters of a request say what its turn does. */
final class Shop {
  static final String RARE_LETTERS = "cxgbi";
  static final String LETTERS = "tswaqrlm" + RARE_LETTERS;

  private static final Duration BACK_OFF = Duration.ofSeconds(1);

  private final World world;

  /** By key, how often the receiver has done the work. */
  private final Map<String, Integer> performed = new HashMap<>();

  /** The processes whose calls under the limit are at the receiver. */
  private final List<SimulatedProcess> limited = new ArrayList<>();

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
    pay(
        process,
        turn,
        request.contains("m") ? call.withLimit(SimulatedLimit.LIMIT) : call,
        "first",
        false);
    callOthers(process, turn, request, call);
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
    if (request.contains("i")) {
      turn.whileAnswering(
          String.class,
          (calls, aside) -> "aside",
          calls -> calls.awaitSignal("never", String.class, Duration.ofSeconds(2)));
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

  private void callOthers(SimulatedProcess process, Turn turn, String request, Call<String> call) {
    Session<String, String> child = Handles.of(World.SESSIONS.get(2));
    if (request.contains("g")) {
      turn.start(child, "m");
      turn.signal(child, "unread", turn.requestId());
    }
    if (request.contains("c")) {
      turn.ask(child, "ms");
    }
    if (request.contains("x")) {
      turn.ask(Handles.of(World.SESSIONS.get(turn.sessionId().name().equals("a") ? 1 : 0)), "-");
    }
    if (request.contains("b")) {
      turn.race(
          List.<Calls.Branch<String>>of(
              calls -> calls.awaitSignal("go", String.class),
              calls -> calls.ask(child, "t"),
              calls -> {
                pay(process, calls, call.withLimit(SimulatedLimit.LIMIT), "in a race", false);
                calls.onFailure(
                    call,
                    turn.requestId(),
                    tool(
                        process,
                        false,
                        false,
                        turn.sessionId() + " " + turn.requestId() + " undo"));
                calls.sleep(Duration.ofMillis(100));
                return "slept";
              }));
    }
  }

  private void pay(
      SimulatedProcess process, Calls turn, Call<String> call, String what, boolean honoursKeys) {
    String payment = turn.sessionId() + " " + turn.requestId() + " " + what;
    turn.effect(call, payment, tool(process, honoursKeys, !call.limits().isEmpty(), payment));
  }

  private Calls.Tool<String, String> tool(
      SimulatedProcess process, boolean honoursKeys, boolean isLimited, String payment) {
    return (input, key) -> {
      world.promises.sent(payment, key);
      world.mayStrike(process);
      if (isLimited) {
        world.promises.check(
            limited.stream().allMatch(SimulatedProcess::hasCrashed), "The limit was exceeded");
        limited.add(process);
      }
      process.pass(world.random.nextLong(20 * World.MILLI));
      if (isLimited) {
        limited.remove(process);
      }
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
    };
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
