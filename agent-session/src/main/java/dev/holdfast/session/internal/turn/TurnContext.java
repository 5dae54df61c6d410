package dev.holdfast.session.internal.turn;

import dev.holdfast.session.SessionId;
import dev.holdfast.session.Tracing;
import dev.holdfast.session.internal.context.Contexts;
import dev.holdfast.session.internal.context.Spans;
import dev.holdfast.session.internal.record.Entry;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.MDC;

/**
 * What the threads of one run find on themselves: the request's context, the logging context and
 * the current span.
 */
public final class TurnContext {
  private static final String SESSION = "holdfast.session";
  private static final String TURN = "holdfast.turn";

  final Contexts contexts;
  final Spans spans;
  private final SessionId session;
  private final Entry.TurnStarted started;
  private final boolean firstRun;

  public TurnContext(
      Contexts contexts, SessionId session, Entry.TurnStarted started, boolean firstRun) {
    this.contexts = contexts;
    this.spans = contexts.spans(session, started.turn());
    this.session = session;
    this.started = started;
    this.firstRun = firstRun;
  }

  Ending run(Supplier<Ending> run) throws Exception {
    return within(
        Contexts.read(started.context()),
        () -> {
          Tracing.Span span = spans.run(firstRun);
          Ending ending = new Ending.Stopped();
          try {
            ending = run.get();
            return ending;
          } finally {
            span.end(contexts.traces() ? errorOf(ending) : null);
          }
        });
  }

  /** Gives {@code work} this thread's context, on whichever thread it runs. */
  <T> Callable<T> carry(Callable<T> work) {
    Map<String, String> values = contexts.capture();
    return () -> within(values, work);
  }

  <T> T within(Map<String, String> values, Callable<T> work) throws Exception {
    // The thread is new, and ends with the work, so there is nothing to put back.
    MDC.put(SESSION, session.toString());
    MDC.put(TURN, Long.toString(started.turn()));
    return contexts.restore(values, work);
  }

  private static @Nullable String errorOf(Ending ending) {
    return switch (ending) {
      case Ending.Reached(Entry.TurnEnded ended) when ended.result().hasFailed() ->
          ended.result().readFailure().type();
      case Ending.Errored errored -> errored.failure().type();
      case Ending.Diverged _ -> "diverged";
      case Ending.Flipped _ -> "bit flip";
      case Ending.Reached _, Ending.Stopped _ -> null;
    };
  }
}
