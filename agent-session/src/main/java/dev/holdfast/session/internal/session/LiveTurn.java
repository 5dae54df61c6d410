package dev.holdfast.session.internal.session;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.holdfast.session.Failure;
import dev.holdfast.session.Progress;
import dev.holdfast.session.SessionId;
import dev.holdfast.session.internal.effect.Attempts;
import dev.holdfast.session.internal.fold.Fold;
import dev.holdfast.session.internal.fold.OpenTurn;
import dev.holdfast.session.internal.fold.SessionState;
import dev.holdfast.session.internal.json.Json;
import dev.holdfast.session.internal.limit.Tickets;
import dev.holdfast.session.internal.record.Entry;
import dev.holdfast.session.internal.turn.Ending;
import dev.holdfast.session.internal.turn.Execution;
import dev.holdfast.session.internal.turn.RunContext;
import dev.holdfast.session.internal.turn.TurnContext;
import dev.holdfast.session.internal.wire.Message;
import java.time.Clock;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A run of a turn on its own thread, with its {@link Outbox} and its line to the session's actor.
 */
final class LiveTurn implements RunContext, Outbox.Listener {
  /** The run has stored a record that its session must hear of. */
  record Recorded(SessionState before, List<Entry> entries, SessionState after)
      implements Message {}

  /** The stream is the actor's, while it handles {@code input}. */
  record Lent(LiveTurn turn, SessionState state, Input input) implements Message {}

  /** Made beforehand, for a run that could not even describe its Error. */
  private static final Ending OUT_OF_MEMORY =
      new Ending.Errored(new Failure(OutOfMemoryError.class.getName(), ""));

  /** What a session keeps from one run to the next. */
  record Kept(Attempts attempts, DerivedValues derived, Tickets tickets, ProgressLog progress) {}

  private final Host host;
  private final Consumer<Message> actor;
  private final Entry.TurnStarted started;
  private final Kept kept;
  private final Outbox outbox;
  private final Execution execution;
  private final boolean fresh;
  private final CompletableFuture<Boolean> begun;
  private final AtomicBoolean claimed = new AtomicBoolean();
  private volatile Entry.@Nullable Cancelled cancellation;
  private volatile boolean stopping;

  /**
   * A start may share its first intent's record. A claim waits until the run has something to
   * record or to call, so a turn that diverges again writes nothing.
   */
  LiveTurn(
      Host host,
      SessionId id,
      Consumer<Message> actor,
      Order.StartRun order,
      Kept kept,
      Consumer<String> touched) {
    Entry opening = order.opening();
    this.fresh = opening instanceof Entry.TurnStarted;
    SessionState state =
        opening instanceof Entry.TurnStarted
            ? Fold.apply(order.state(), List.of(opening))
            : order.state();
    OpenTurn turn = requireNonNull(state.open());
    this.host = host;
    this.actor = actor;
    this.started = turn.started();
    this.cancellation = turn.cancelled();
    this.kept = kept;
    this.outbox = new Outbox(host, id, order.state(), touched, this);
    this.begun = opening == null ? completedFuture(true) : outbox.hold(opening);
    this.execution =
        new Execution(
            host.storeId(),
            id,
            state,
            host.agent(id).orElseThrow(),
            host.values(),
            this,
            new TurnContext(host.contexts().apply(id), id, started, fresh),
            false);
  }

  void start(boolean writeAtOnce) {
    if (!host.scheduling().startRun(this::run) || writeAtOnce) {
      writeStart();
    }
  }

  private void run() {
    if (claimed.compareAndSet(false, true)) {
      if (fresh && !begun.isDone()) {
        outbox.flushSoon();
      }
      Ending ending = OUT_OF_MEMORY;
      try {
        ending = execution.run();
      } finally {
        // The start and the end never share a record: a fork counts on that to bound the turns it
        // has lost.
        if (ending instanceof Ending.Reached && awaitStart()) {
          handOver(ending);
        } else {
          abandon(ending);
        }
      }
    }
  }

  private void abandon(Ending ending) {
    if (ending instanceof Ending.Flipped
        || (ending instanceof Ending.Diverged
            && !fresh
            && !begun.isDone()
            && outbox.holdsOneEntry())) {
      handOver(ending);
    } else {
      var _ = outbox.drain().thenRun(() -> handOver(ending));
    }
  }

  private void handOver(Ending ending) {
    outbox.handOver(
        (state, unwritten) -> actor.accept(new Input.RunEnded(state, unwritten, ending)));
  }

  /** Has the start of a new turn written now, if it is still waiting to share a record. */
  private void writeStart() {
    if (fresh && !begun.isDone()) {
      var _ = outbox.drain();
    }
  }

  /** As of its last durable record. */
  SessionState state() {
    return outbox.state();
  }

  /** Sends the actor {@code input} again, with the stream and its state. */
  void lend(Input input) {
    writeStart();
    outbox.lend(state -> actor.accept(new Lent(this, state, input)));
  }

  void takeBack(SessionState state) {
    outbox.takeBack(state);
    wake();
  }

  void cancel(Entry.Cancelled cancelled) {
    cancellation = cancelled;
    execution.interruptSteps();
  }

  /** Interrupts steps, and lets effects in flight finish and be recorded. Nothing new begins. */
  void stop() {
    stopping = true;
    execution.interruptSteps();
    if (claimed.compareAndSet(false, true)) {
      abandon(new Ending.Stopped());
    }
  }

  /**
   * Ends a run whose thread has not heeded its interrupt, and leaves that thread behind. False if
   * an effect has to finish first.
   */
  boolean leaveBehind() {
    boolean blocked = stopping || execution.hasInterruptedStep();
    boolean halted = blocked && execution.haltBetweenEffects();
    if (halted) {
      abandon(new Ending.Stopped());
    }
    return halted || !blocked;
  }

  /** Its actor is gone. */
  void close() {
    outbox.close();
    stop();
  }

  /** Has the run's waits look again. */
  void wake() {
    execution.wake();
  }

  @Override
  public void stored(SessionState before, List<Entry> entries, SessionState after) {
    if (before.open() == null) {
      kept.progress.add(started, Progress.Kind.TURN_STARTED, "", "");
    }
    if (before.open() == null
        || Alerts.concern(entries, requireNonNull(after.open()))
        || concernsCallers(before, after)) {
      actor.accept(new Recorded(before, entries, after));
    }
    wake();
  }

  /** Requests and mail live in the books, which no step or effect changes. */
  @SuppressWarnings(
      "ReferenceEquality") // Chunks are immutable, so the same object means no change.
  private static boolean concernsCallers(SessionState before, SessionState after) {
    return before.books() != after.books() || requireNonNull(after.open()).awaitsRequest();
  }

  @Override
  public void failed(Throwable cause) {
    actor.accept(new Input.Trouble(cause));
  }

  @Override
  public boolean awaitStart() {
    if (!begun.isDone()) {
      var _ = outbox.drain();
    }
    return host.scheduling().await(begun);
  }

  @Override
  public void record(Entry entry) {
    outbox.add(entry);
  }

  @Override
  public boolean commit(Entry entry) {
    return host.scheduling().await(outbox.commit(entry));
  }

  @Override
  public CompletableFuture<Boolean> flush() {
    return outbox.settle();
  }

  @Override
  public @Nullable OpenTurn stored() {
    return state().open();
  }

  @Override
  public <T> T await(CompletableFuture<T> result) {
    return host.scheduling().await(result);
  }

  @Override
  public void await(CompletableFuture<?> change, long nanos) {
    host.scheduling().await(change, nanos);
  }

  @Override
  public long nanos() {
    return host.scheduling().nanos();
  }

  @Override
  public boolean isShortOfSlots() {
    return host.scheduling().waitingRuns() > 0;
  }

  @Override
  public Tickets tickets() {
    return kept.tickets;
  }

  @Override
  public boolean allowsNewCalls() {
    return !stopping;
  }

  @Override
  public Entry.@Nullable Cancelled cancellation() {
    return cancellation;
  }

  @Override
  public void progress(Progress.Kind kind, String text, String position) {
    if ((!fresh || awaitStart()) && !execution.isOver()) {
      kept.progress.add(started, kind, text, position);
    }
  }

  @Override
  public Executor threads() {
    return host.scheduling().branches();
  }

  @Override
  public Clock clock() {
    return host.clock();
  }

  @Override
  public Attempts attempts() {
    return kept.attempts;
  }

  @Override
  public byte[] derived(String name, Json input, Supplier<byte[]> source) {
    return kept.derived.get(name, input, source);
  }
}
