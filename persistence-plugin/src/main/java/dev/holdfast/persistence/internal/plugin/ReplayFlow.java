package dev.holdfast.persistence.internal.plugin;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.holdfast.persistence.StoreException;
import dev.holdfast.persistence.internal.ledger.EventRow;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Function;
import org.apache.pekko.actor.ActorRef;
import org.apache.pekko.actor.Identify;
import org.apache.pekko.pattern.Patterns;
import org.apache.pekko.persistence.PersistentRepr;
import org.jspecify.annotations.Nullable;

/**
 * Passes one replay on to its actor, no faster than the actor takes it. Pekko has no back-pressure
 * here: a long stream would pile up in the mailbox until the heap is full.
 */
final class ReplayFlow implements Consumer<EventRow> {
  private static final long WINDOW_BYTES = 4 << 20;
  private static final int BURST_EVENTS = 1000;
  private static final int EVENT_OVERHEAD_BYTES = 400;
  private static final Duration TIME_LIMIT = Duration.ofMinutes(1);

  private final @Nullable ActorRef actor;
  private final Function<EventRow, PersistentRepr> decoder;
  private final Consumer<PersistentRepr> deliver;
  private final List<PersistentRepr> burst = new ArrayList<>();
  private final Set<String> formerWriters = new HashSet<>();
  private @Nullable String writer;
  private long unconfirmedBytes;
  private CompletableFuture<?> previousWindow = completedFuture(true);

  /** With no {@code actor} it never waits. */
  ReplayFlow(
      @Nullable ActorRef actor,
      Function<EventRow, PersistentRepr> decoder,
      Consumer<PersistentRepr> deliver) {
    this.decoder = decoder;
    this.actor = actor;
    this.deliver = deliver;
  }

  @Override
  public void accept(EventRow row) {
    refuseInterleavedWriter(row);
    burst.add(decoder.apply(row));
    unconfirmedBytes += row.size() + EVENT_OVERHEAD_BYTES;
    if (burst.size() == BURST_EVENTS || unconfirmedBytes >= WINDOW_BYTES) {
      flush();
    }
    if (actor != null && unconfirmedBytes >= WINDOW_BYTES) {
      unconfirmedBytes = 0;
      previousWindow.join();
      // Every actor answers this, in turn with its other messages, and so does a stopped one. One
      // that is stuck is given another window, rather than a failure.
      previousWindow =
          Patterns.ask(actor, new Identify(row.sequence()), TIME_LIMIT)
              .exceptionally(late -> false)
              .toCompletableFuture();
    }
  }

  /** Sends what is held. An actor fed event by event would have to be woken for nearly each. */
  void flush() {
    burst.forEach(deliver);
    burst.clear();
  }

  /**
   * What Pekko's replay filter does in its mode "fail", without the actor that it puts in between.
   * The chain already rules out its other case, a sequence number that does not rise.
   */
  private void refuseInterleavedWriter(EventRow row) {
    if (row.writer().equals(writer)) {
      return;
    }
    if (formerWriters.contains(row.writer())) {
      throw new StoreException(
          "Event "
              + row.sequence()
              + " of stream "
              + row.streamId()
              + " is from a writer that another had replaced, so two actors ran with this id at once");
    }
    if (writer != null && !writer.isEmpty()) {
      formerWriters.add(writer);
    }
    writer = row.writer();
  }
}
