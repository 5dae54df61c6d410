package dev.holdfast.session.internal.turn;

import static java.util.Objects.requireNonNull;

import dev.holdfast.session.ModelUse;
import dev.holdfast.session.Tracing;
import java.util.List;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.jspecify.annotations.Nullable;

/** One attempt at a step or an effect, as the code inside it sees it. It is one span. */
public final class Attempt {
  private static final ScopedValue<Attempt> CURRENT = ScopedValue.newInstance();

  private final TurnContext context;
  private final String name;
  private final String position;
  private final @Nullable String key;
  private final Queue<ModelUse> uses = new ConcurrentLinkedQueue<>();
  private Tracing.@Nullable Span span;

  /** A step has no {@code key}. */
  Attempt(TurnContext context, String name, String position, @Nullable String key) {
    this.context = context;
    this.name = name;
    this.position = position;
    this.key = key;
  }

  public static Optional<Attempt> current() {
    return CURRENT.isBound() ? Optional.of(CURRENT.get()) : Optional.empty();
  }

  <T> T run(Callable<T> work) throws Exception {
    Tracing.Span own = context.spans.attempt(name, position, key != null);
    span = own;
    String error = null;
    try {
      return ScopedValue.where(CURRENT, this).call(work::call);
    } catch (Exception | Error e) {
      error = e.getClass().getName();
      throw e;
    } finally {
      own.end(error);
    }
  }

  public Optional<String> key() {
    return Optional.ofNullable(key);
  }

  public void callsTool() {
    context.spans.tool(requireNonNull(span), name);
  }

  public void callsModel(String provider, String model) {
    context.spans.chat(requireNonNull(span), provider, model);
  }

  public void used(ModelUse use) {
    uses.add(use);
    context.spans.used(requireNonNull(span), use);
  }

  List<ModelUse> uses() {
    return List.copyOf(uses);
  }
}
