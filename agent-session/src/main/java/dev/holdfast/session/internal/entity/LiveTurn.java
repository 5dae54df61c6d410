package dev.holdfast.session.internal.entity;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.holdfast.session.AgentDefinition;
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

  private final Host host;
  private final SessionId id;
  private final ActorRef<Message> actor;
  private final Entry.TurnStarted started;
  private final Attempts attempts;
  private final DerivedValues derived;
  private final Supplier<List<Request.Caller>> watchers;
  private final Outbox outbox;
  private final CompletableFuture<Boolean> begun;
  private final AtomicBoolean claimed = new AtomicBoolean();
  private volatile Entry.@Nullable Cancelled cancellation;
  private volatile boolean stopping;

  /**
   * The start of a {@code fresh} turn is yet to be written, and may share its first intent's
   * record.
   */
  LiveTurn(
      Host host,
      SessionId id,
      ActorRef<Message> actor,
      OpenTurn turn,
      boolean fresh,
      Attempts attempts,
      DerivedValues derived,
      Supplier<List<Request.Caller>> watchers) {
    this.host = host;
    this.id = id;
    this.actor = actor;
    this.started = turn.started();
    this.cancellation = turn.cancelled();
    this.attempts = attempts;
    this.derived = derived;
    this.watchers = watchers;
    this.outbox = new Outbox(entries -> actor.tell(new Commit(this, entries)), host.flusher());
    this.begun = fresh ? outbox.hold(started) : completedFuture(true);
  }

  void start(SessionState state, AgentDefinition<?, ?> agent) {
    boolean hasSlot =
        host.threads()
            .run(
                () -> {
                  if (claimed.compareAndSet(false, true)) {
                    outbox.flushSoon();
                    Ending ending = new Ending.Stopped();
                    try {
                      ending =
                          new Execution(host.storeId(), id, state, host.values(), this, false)
                              .run(agent);
                    } finally {
                      finish(ending);
                    }
                  }
                });
    if (!hasSlot) {
      writeStart();
    }
  }

  private void finish(Ending ending) {
    // The start and the end never share a record: a fork counts on that to bound the turns it has
    // lost.
    if (ending instanceof Ending.Reached reached && awaitStart()) {
      var unused = send(() -> outbox.commit(reached.last()));
      return;
    }
    if (ending instanceof Ending.Flipped) {
      outbox.close();
    } else {
      outbox.drain().join();
    }
    actor.tell(new Abandoned(this, ending));
  }

  /** Has the start written now, if it is still waiting for company. */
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
  }

  /**
   * Lets what is in flight finish and be recorded, but nothing new begin. True if it had not
   * started.
   */
  boolean stop() {
    stopping = true;
    return claimed.compareAndSet(false, true);
  }

  /** Its actor is gone. */
  void close() {
    stop();
    outbox.close();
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
    if (awaitStart()) {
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
    return host.threads().unbounded();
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
