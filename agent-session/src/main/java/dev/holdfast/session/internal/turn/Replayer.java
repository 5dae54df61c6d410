package dev.holdfast.session.internal.turn;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.holdfast.persistence.Store;
import dev.holdfast.session.AgentDefinition;
import dev.holdfast.session.Divergence;
import dev.holdfast.session.Failure;
import dev.holdfast.session.Progress;
import dev.holdfast.session.SessionId;
import dev.holdfast.session.internal.context.Contexts;
import dev.holdfast.session.internal.effect.Attempts;
import dev.holdfast.session.internal.fold.Fold;
import dev.holdfast.session.internal.fold.OpenTurn;
import dev.holdfast.session.internal.fold.SessionState;
import dev.holdfast.session.internal.json.Json;
import dev.holdfast.session.internal.json.ValueCodec;
import dev.holdfast.session.internal.limit.Tickets;
import dev.holdfast.session.internal.record.Change;
import dev.holdfast.session.internal.record.Entry;
import dev.holdfast.session.internal.record.RecordCodec;
import dev.holdfast.session.internal.record.Result;
import dev.holdfast.session.internal.state.Keys;
import java.time.Clock;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Runs an agent's code against a session's record, with nothing outside to reach. */
public final class Replayer {
  private final String storeId;
  private final SessionId id;
  private final AgentDefinition<?, ?> agent;
  private final ValueCodec values;
  private final Contexts contexts;
  private SessionState state = SessionState.EMPTY;
  private Optional<Divergence> first = Optional.empty();

  public Replayer(
      String storeId,
      SessionId id,
      AgentDefinition<?, ?> agent,
      ValueCodec values,
      Contexts contexts) {
    this.contexts = contexts;
    this.storeId = storeId;
    this.id = id;
    this.agent = agent;
    this.values = values;
  }

  /** The first divergence in any turn. */
  public Optional<Divergence> all(Store store) {
    store.readEvents(
        id.streamId(),
        1,
        Long.MAX_VALUE,
        event -> {
          List<Entry> record = RecordCodec.decode(event.payload());
          if (record.get(0) instanceof Entry.Resumed resumed) {
            // The failed end that it takes back is not one that the code must still reach.
            first = first.filter(divergence -> divergence.turn() != resumed.started().turn());
          }
          SessionState after = Fold.apply(state, record);
          if (first.isEmpty() && record.getLast() instanceof Entry.TurnEnded ended) {
            first = finished(Fold.apply(state, record.subList(0, record.size() - 1)), ended, after);
          }
          state = after;
        });
    return first.or(() -> unfinished(state));
  }

  public Optional<Divergence> unfinished(SessionState before) {
    return before.open() != null && run(before, false) instanceof Ending.Diverged diverged
        ? Optional.of(diverged.divergence())
        : Optional.empty();
  }

  private Optional<Divergence> finished(
      SessionState before, Entry.TurnEnded recorded, SessionState after) {
    Ending ending = run(before, true);
    if (ending instanceof Ending.Diverged diverged) {
      return Optional.of(diverged.divergence());
    }
    if (!(ending instanceof Ending.Reached reached
        && reached.last() instanceof Entry.TurnEnded actual)) {
      // Only a turn that an operator ended while it was diverged can stop short.
      return Optional.empty();
    }
    if (actual.result().hasFailed() != recorded.result().hasFailed()
        || !outcome(actual.result()).sameAs(outcome(recorded.result()))) {
      return Optional.of(
          differs(after, "the reply", outcome(recorded.result()), outcome(actual.result())));
    }
    SessionState replayed = Fold.apply(before, List.of(actual));
    return Stream.concat(recorded.changes().stream(), actual.changes().stream())
        .map(Change::key)
        .filter(key ->
            !key.startsWith(Keys.LIST) && !Arrays.equals(after.chunk(key), replayed.chunk(key)))
        .findFirst()
        .map(key ->
            differs(
                after,
                "the state of " + key.substring(key.indexOf(':') + 1),
                chunk(after, key),
                chunk(replayed, key)));
  }

  private Divergence differs(SessionState after, String what, Json recorded, Json actual) {
    Difference difference = Difference.between(recorded, actual);
    return new Divergence(
        id.toString(),
        after.turns(),
        "its end",
        what + " differs" + difference.where(),
        difference.recorded(),
        difference.actual());
  }

  /** Of a failure only the type and the message count, since its stack moves with every edit. */
  private static Json outcome(Result result) {
    if (!result.hasFailed()) {
      return requireNonNull(result.value());
    }
    Failure failure = result.readFailure();
    return RecordCodec.write(new Failure(failure.type(), failure.message()));
  }

  private static Json chunk(SessionState from, String key) {
    byte[] value = from.chunk(key);
    return value == null ? Json.ofNull() : Json.own(value);
  }

  private Ending run(SessionState before, boolean finished) {
    OpenTurn open = requireNonNull(before.open());
    Ending ending =
        new Execution(
                storeId,
                id,
                before,
                agent,
                values,
                new Nowhere(open),
                new TurnContext(contexts, id, open.started(), false),
                finished)
            .run();
    if (ending instanceof Ending.Errored errored) {
      return new Ending.Diverged(
          new Divergence(
              id.toString(),
              requireNonNull(before.open()).number(),
              "its code",
              "it throws " + errored.failure().type(),
              "",
              ""));
    }
    if (ending instanceof Ending.Flipped flipped) {
      throw flipped.flip();
    }
    return ending;
  }

  /** A context in which nothing new can happen. */
  private record Nowhere(OpenTurn stored) implements RunContext {
    @Override
    public Entry.@Nullable Cancelled cancellation() {
      return stored.cancelled();
    }

    @Override
    public void record(Entry entry) {}

    @Override
    public boolean commit(Entry entry) {
      return false;
    }

    @Override
    public boolean awaitStart() {
      return true;
    }

    @Override
    public CompletableFuture<Boolean> flush() {
      return completedFuture(true);
    }

    @Override
    public <T> T await(CompletableFuture<T> result) {
      return result.join();
    }

    @Override
    public void await(CompletableFuture<?> change, long nanos) {}

    @Override
    public long nanos() {
      return 0;
    }

    @Override
    public boolean isShortOfSlots() {
      return false;
    }

    @Override
    public Tickets tickets() {
      throw new IllegalStateException("A replay makes no call");
    }

    @Override
    public boolean allowsNewCalls() {
      return false;
    }

    @Override
    public void progress(Progress.Kind kind, String text, String position) {}

    @Override
    public Executor threads() {
      return Runnable::run;
    }

    @Override
    public Clock clock() {
      return Clock.systemUTC();
    }

    @Override
    public Attempts attempts() {
      return new Attempts();
    }

    @Override
    public byte[] derived(String name, Json input, Supplier<byte[]> source) {
      return source.get();
    }
  }
}
