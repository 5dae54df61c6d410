package dev.holdfast.faults.kit;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.faults.internal.Proxies;
import dev.holdfast.session.AgentDefinition;
import dev.holdfast.session.Call;
import dev.holdfast.session.Calls;
import dev.holdfast.session.Resolution;
import dev.holdfast.session.Turn;
import dev.holdfast.session.internal.failure.Outcomes;
import dev.holdfast.session.internal.record.StepNames;
import dev.holdfast.session.internal.turn.Turns;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.time.Clock;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Stands between an agent and its turn. It puts a boundary on each side of every tool, scripted or
 * not, and makes random numbers and ids the same in every run, so that runs can be compared.
 */
final class Interception implements InvocationHandler {
  /**
   * An effect as the world saw it.
   *
   * @param truth what an operator who had watched its tool would say; null if they could not tell
   */
  record Sent(String name, String input, @Nullable Resolution truth) {}

  /** What all scopes of one node share. {@code sent} is by key. */
  record Context(
      CrashSwitch crashSwitch,
      Map<String, Sent> sent,
      Function<Object, String> json,
      Clock clock,
      Predicate<Exception> clean) {}

  /**
   * The operator whom the kit plays after a crash. Agents do not hear of them, so that runs stay
   * equal.
   */
  static final String CRASH_OPERATOR = "crash test";

  private final Context context;
  private final Calls calls;
  private final String path;
  private int draws;

  private Interception(Context context, Calls calls, String path) {
    this.context = context;
    this.calls = calls;
    this.path = path;
  }

  static <I, O> AgentDefinition<I, O> of(AgentDefinition<I, O> definition, Context context) {
    return new AgentDefinition<>(
        definition.name(),
        definition.requestType(),
        definition.replyType(),
        (turn, request) -> {
          context.crashSwitch.check();
          Turn intercepted =
              Proxies.of(
                  Turn.class,
                  new Interception(context, turn, turn.sessionId() + "/" + turn.number()));
          return Turns.within(intercepted, () -> definition.agent().run(intercepted, request));
        },
        definition.clean());
  }

  @Override
  @SuppressWarnings("unchecked") // The method's name tells what its arguments are.
  public @Nullable Object invoke(Object proxy, Method method, Object[] arguments) throws Throwable {
    if (method.isDefault()) {
      return InvocationHandler.invokeDefault(proxy, method, arguments);
    }
    switch (method.getName()) {
      case "newId" -> {
        return observe(StepNames.NEW_ID, UUID.class, draw());
      }
      case "random" -> {
        return new Random(observe(StepNames.RANDOM, Long.class, draw().getMostSignificantBits()));
      }
      case "now" -> {
        return observe(StepNames.NOW, Instant.class, context.clock.instant());
      }
      case "resolvedBy" -> {
        return calls.resolvedBy().filter(operator -> !operator.equals(CRASH_OPERATOR));
      }
      case "step" -> {
        Calls.Step<Object, Object> step = (Calls.Step<Object, Object>) arguments[2];
        arguments[2] =
            (Calls.Step<Object, Object>) input -> context.crashSwitch.call(() -> step.run(input));
      }
      case "effect", "onFailure" -> {
        Call<?> call = (Call<?>) arguments[0];
        Calls.Tool<Object, Object> tool = (Calls.Tool<Object, Object>) arguments[2];
        arguments[2] =
            (Calls.Tool<Object, Object>)
                (input, key) -> context.crashSwitch.call(() -> send(call, tool, input, key));
      }
      case "transaction" ->
          arguments[3] =
              update((Call<?>) arguments[0], (Calls.Update<Object, Object>) arguments[3]);
      case "parallel", "failFast", "race" ->
          arguments[0] =
              ((List<Calls.Branch<Object>>) arguments[0]).stream().map(this::branch).toList();
      case "whileAnswering" -> {
        arguments[1] = responder((Calls.Responder<Object>) arguments[1]);
        arguments[2] = branch((Calls.Branch<Object>) arguments[2]);
      }
      default -> {}
    }
    Object result = Proxies.forward(calls, method, arguments);
    context.crashSwitch.check();
    return result;
  }

  /** Recorded exactly as the turn's own observation would be. */
  @SuppressWarnings("NullAway") // An observation has no input.
  private <T> T observe(String name, Class<T> type, T value) {
    return calls.step(name, null, type, none -> value);
  }

  private UUID draw() {
    return UUID.nameUUIDFromBytes((path + "/" + ++draws).getBytes(UTF_8));
  }

  private Calls.Branch<Object> branch(Calls.Branch<Object> branch) {
    String branchPath = draw().toString();
    return scope -> intercepted(scope, branchPath, branch);
  }

  private Calls.Responder<Object> responder(Calls.Responder<Object> responder) {
    String groupPath = draw().toString();
    AtomicInteger answers = new AtomicInteger();
    return (scope, request) ->
        intercepted(
            scope,
            groupPath + "/" + answers.incrementAndGet(),
            own -> responder.answer(own, request));
  }

  private Object intercepted(Calls scope, String scopePath, Calls.Branch<Object> code)
      throws Exception {
    Calls own = Proxies.of(Calls.class, new Interception(context, scope, scopePath));
    return Turns.within(own, () -> code.run(own));
  }

  /** A crash after its commit is the one before the entry of its result. */
  private Calls.Update<Object, Object> update(Call<?> call, Calls.Update<Object, Object> update) {
    return (connection, input) ->
        context.crashSwitch.call(() -> {
          context.crashSwitch.pass("before transaction " + call.name() + " writes");
          Object result = update.run(connection, input);
          context.crashSwitch.pass("before transaction " + call.name() + " commits");
          return result;
        });
  }

  private Object send(Call<?> call, Calls.Tool<Object, Object> tool, Object input, String key)
      throws Exception {
    String name = call.name();
    context.crashSwitch.pass("before effect " + name + " is sent");
    String json = context.json.apply(input);
    context.sent.putIfAbsent(key, new Sent(name, json, new Resolution.NotPerformed()));
    try {
      Object result = tool.run(input, key);
      context.sent.put(key, new Sent(name, json, new Resolution.Happened(result)));
      return result;
    } catch (Exception e) {
      if (!Outcomes.notPerformed(e, call.clean().or(context.clean))) {
        context.sent.put(key, new Sent(name, json, null));
      }
      throw e;
    } finally {
      context.crashSwitch.pass("after effect " + name + " is sent");
    }
  }
}
