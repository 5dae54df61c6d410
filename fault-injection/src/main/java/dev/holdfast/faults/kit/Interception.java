package dev.holdfast.faults.kit;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.faults.internal.Proxies;
import dev.holdfast.session.AgentDefinition;
import dev.holdfast.session.Call;
import dev.holdfast.session.CallFailedException;
import dev.holdfast.session.Calls;
import dev.holdfast.session.Turn;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.time.Clock;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Stands between an agent and its turn. It puts a boundary on each side of every tool, scripted or
 * not, and makes random numbers and ids the same in every run, so that runs can be compared.
 */
final class Interception implements InvocationHandler {
  /**
   * An effect as the world saw it. {@code returned} is whether its tool last gave {@code result},
   * and did not throw.
   */
  record Sent(String name, String input, boolean returned, @Nullable Object result) {}

  /** What all scopes of one node share. {@code sent} is by key. */
  record Context(
      Lifeline lifeline, Map<String, Sent> sent, Function<Object, String> json, Clock clock) {}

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
          context.lifeline.check();
          if (context.lifeline.isUnderCrashTest()) {
            // Progress waits until the start is stored, which so has a commit of its own in every
            // run.
            turn.progress("");
          }
          return definition
              .agent()
              .run(
                  Proxies.of(
                      Turn.class,
                      new Interception(context, turn, turn.sessionId() + "/" + turn.number())),
                  request);
        });
  }

  @Override
  @SuppressWarnings("unchecked") // The method's name tells what its arguments are.
  public @Nullable Object invoke(Object proxy, Method method, Object[] arguments) throws Throwable {
    if (method.isDefault()) {
      return InvocationHandler.invokeDefault(proxy, method, arguments);
    }
    // The count of commits when the call's own work began, if it ran at all.
    AtomicLong began = new AtomicLong(-1);
    switch (method.getName()) {
      case "newId" -> {
        return observe("new-id", UUID.class, draw());
      }
      case "random" -> {
        return new Random(observe("random", Long.class, draw().getMostSignificantBits()));
      }
      case "now" -> {
        return observe("now", Instant.class, context.clock.instant());
      }
      case "step" -> {
        Calls.Step<Object, Object> step = (Calls.Step<Object, Object>) arguments[2];
        arguments[2] = (Calls.Step<Object, Object>) input -> outside(() -> step.run(input), began);
      }
      case "effect", "onFailure" -> {
        String name = ((Call<?>) arguments[0]).name();
        Calls.Tool<Object, Object> tool = (Calls.Tool<Object, Object>) arguments[2];
        arguments[2] =
            (Calls.Tool<Object, Object>)
                (input, key) -> outside(() -> send(name, tool, input, key), began);
      }
      case "parallel" -> arguments[0] = branches((List<Calls.Branch<Object>>) arguments[0]);
      default -> {}
    }
    try {
      Object result = Proxies.forward(calls, method, arguments);
      awaitStored(began);
      return result;
    } catch (CallFailedException e) {
      awaitStored(began);
      throw e;
    }
  }

  /**
   * Left alone, a result shares a commit with what follows or not, as timing has it. Waiting gives
   * each its own boundary.
   */
  private void awaitStored(AtomicLong began) {
    Lifeline lifeline = context.lifeline;
    Waiting.until(
        "a call's result to be stored",
        () -> !lifeline.isUnderCrashTest() || lifeline.commits() > began.get() || lifeline.isCut());
    lifeline.check();
  }

  /** Recorded exactly as the turn's own observation would be. */
  @SuppressWarnings("NullAway") // An observation has no input.
  private <T> T observe(String name, Class<T> type, T value) {
    AtomicLong began = new AtomicLong(-1);
    T recorded = calls.step(name, null, type, none -> outside(() -> value, began));
    awaitStored(began);
    return recorded;
  }

  private UUID draw() {
    return UUID.nameUUIDFromBytes((path + "/" + ++draws).getBytes(UTF_8));
  }

  private List<Calls.Branch<Object>> branches(List<Calls.Branch<Object>> branches) {
    List<Calls.Branch<Object>> wrapped = new ArrayList<>();
    for (Calls.Branch<Object> branch : branches) {
      String branchPath = draw().toString();
      wrapped.add(
          scope ->
              branch.run(Proxies.of(Calls.class, new Interception(context, scope, branchPath))));
    }
    return wrapped;
  }

  private <T> T outside(Callable<T> work, AtomicLong began) throws Exception {
    began.set(context.lifeline.commits());
    return context.lifeline.call(work);
  }

  private Object send(String name, Calls.Tool<Object, Object> tool, Object input, String key)
      throws Exception {
    context.lifeline.pass("before effect " + name + " is sent");
    String json = context.json.apply(input);
    context.sent.putIfAbsent(key, new Sent(name, json, false, null));
    try {
      Object result = tool.run(input, key);
      context.sent.put(key, new Sent(name, json, true, result));
      return result;
    } finally {
      context.lifeline.pass("after effect " + name + " is sent");
    }
  }
}
