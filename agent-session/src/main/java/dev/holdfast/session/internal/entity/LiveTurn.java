package dev.holdfast.session.internal.entity;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.holdfast.session.AgentDefinition;
import dev.holdfast.session.Failure;
import dev.holdfast.session.Progress;
import dev.holdfast.session.SessionId;
import dev.holdfast.session.internal.effect.Attempts;
import dev.holdfast.session.internal.fold.OpenTurn;
import dev.holdfast.session.internal.fold.SessionState;
import dev.holdfast.session.internal.json.Json;
import dev.holdfast.session.internal.record.Entry;
import dev.holdfast.session.internal.turn.Ending;
import dev.holdfast.session.internal.turn.Execution;
import dev.holdfast.session.internal.turn.Surroundings;
import dev.holdfast.session.internal.wire.Answer;
import dev.holdfast.session.internal.wire.Message;
import dev.holdfast.session.internal.wire.Request;
import java.time.Clock;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import org.apache.pekko.actor.typed.ActorRef;
import org.jspecify.annotations.Nullable;

/** A run of a turn on its own thread, and its line to the session's actor. */
final class LiveTurn implements Surroundings {
  /** Entries for the actor to commit. The last may end or suspend the turn. */
  record Commit(LiveTurn turn, List<Entry> entries) implements Message {}

  /** The run is over without having ended or suspended the turn. */
  record Abandoned(LiveTurn turn, Ending ending) implements Message {}

  /** Made beforehand, for a run that could not even describe its Error. */
  private static final Ending OUT_OF_MEMORY =
      new Ending.Errored(new Failure(OutOfMemoryError.class.getName(), ""));

  private final Host host;
  private final SessionId id;
  private final ActorRef<Message> actor;
  private final Entry.TurnStarted started;
  private final Attempts attempts;
  private final DerivedValues derived;
  private final Supplier<List<Request.Caller>> watchers;
  private final Outbox outbox;
  private final Execution execution;
  private final boolean fresh;
  private final CompletableFuture<Boolean> begun;
  private final AtomicBoolean claimed = new AtomicBoolean();
  private volatile Entry.@Nullable Cancelled cancellation;
  private volatile boolean stopping;

  /**
   * {@code opening} is the entry that makes the turn this process's, if that is yet to be written.
   * A start may share its first intent's record. A claim waits until the run has something to
   * record or to call, so a turn that diverges again writes nothing.
   */
  LiveTurn(
      Host host,
      SessionId id,
      ActorRef<Message> actor,
      SessionState state,
      AgentDefinition<?, ?> agent,
      @Nullable Entry opening,
      Attempts attempts,
      DerivedValues derived,
      Supplier<List<Request.Caller>> watchers) {
    OpenTurn turn = requireNonNull(state.open());
    this.host = host;
    this.id = id;
    this.actor = actor;
    this.started = turn.started();
    this.cancellation = turn.cancelled();
    this.attempts = attempts;
    this.derived = derived;
    this.watchers = watchers;
    this.fresh = opening instanceof Entry.TurnStarted;
    this.outbox = new Outbox(entries -> actor.tell(new Commit(this, entries)), host.flusher());
    this.begun = opening == null ? completedFuture(true) : outbox.hold(opening);
    this.execution = new Execution(host.storeId(), id, state, agent, host.values(), this, false);
  }

  void start() {
    if (!host.threads().run(this::run) && fresh) {
      writeStart();
    }
  }

  private void run() {
    if (claimed.compareAndSet(false, true)) {
      if (fresh) {
        outbox.flushSoon();
      }
      Ending ending = OUT_OF_MEMORY;
      try {
        ending = execution.run();
      } finally {
        finish(ending);
      }
    }
  }

  private void finish(Ending ending) {
    // The start and the end never share a record: a fork counts on that to bound the turns it has
    // lost.
    if (ending instanceof Ending.Reached reached && awaitStart()) {
      var unused = send(() -> outbox.commit(reached.last()));
    } else {
      abandon(ending);
    }
  }

  private void abandon(Ending ending) {
    boolean writeNothing =
        ending instanceof Ending.Flipped
            || (ending instanceof Ending.Diverged
                && !fresh
                && !begun.isDone()
                && outbox.holdsOneEntry());
    var unused =
        (writeNothing ? completedFuture(false) : outbox.drain())
            .thenRun(
                () -> {
                  outbox.close();
                  actor.tell(new Abandoned(this, ending));
                });
  }

  /** Has the start written now, if it is still waiting to share a record. */
  void writeStart() {
    if (!begun.isDone()) {
      var unused = outbox.drain();
    }
  }

  @Override
  public boolean awaitStart() {
    if (!begun.isDone()) {
      var unused = send(outbox::drain);
    }
    return begun.join();
  }

  private CompletableFuture<Boolean> send(Supplier<CompletableFuture<Boolean>> toOutbox) {
    return host.plugin().lendThread(id.streamId(), toOutbox);
  }

  void acknowledge() {
    outbox.acknowledge();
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

  @Override
  public void record(Entry entry) {
    outbox.add(entry);
  }

  @Override
  public boolean commit(Entry entry) {
    return send(() -> outbox.commit(entry)).join();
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
  public void progress(Progress.Kind kind, String text) {
    if (!fresh || awaitStart()) {
      tellWatchers(kind, text);
    }
  }

  void tellWatchers(Progress.Kind kind, String text) {
    watchers
        .get()
        .forEach(
            watcher ->
                watcher.answer(
                    new Answer.Progressed(
                        new Progress(started.turn(), started.requestId(), kind, text))));
  }

  @Override
  public Executor threads() {
    return host.threads().branches();
  }

  @Override
  public Clock clock() {
    return host.clock();
  }

  @Override
  public Attempts attempts() {
    return attempts;
  }

  @Override
  public byte[] derived(String name, Json input, Supplier<byte[]> source) {
    return derived.get(name, input, source);
  }
}
