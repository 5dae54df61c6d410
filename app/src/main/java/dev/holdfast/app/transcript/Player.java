package dev.holdfast.app.transcript;

import dev.holdfast.persistence.StoreUnavailableException;
import dev.holdfast.persistence.concurrent.Futures;
import dev.holdfast.session.EmbeddedHoldfast;
import dev.holdfast.session.Operations;
import dev.holdfast.session.Resolution;
import dev.holdfast.session.Session;
import dev.holdfast.session.SessionException;
import dev.holdfast.session.SessionId;
import dev.holdfast.session.Sessions;
import dev.holdfast.session.archive.Archive;
import dev.holdfast.session.archive.StateAt;
import dev.holdfast.session.archive.TimelineEntry;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Consumer;
import java.util.function.LongConsumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Plays many conversations at once, each turn by turn, and picks each up where an earlier run left
 * it.
 */
public final class Player implements AutoCloseable {
  /**
   * What a run came to.
   *
   * @param refused bad records, and known ids with other content
   * @param unavailable the store stopped answering, so the run was cut short
   */
  public record Summary(
      long finished,
      long alreadyFinished,
      long unfinished,
      long refused,
      long turns,
      long toolCalls,
      boolean unavailable) {}

  private record Live(
      EmbeddedHoldfast node, Operations operations, Sessions<Playback.Opening, Integer> sessions) {}

  private final Supplier<EmbeddedHoldfast> nodes;
  private final Playback playback;
  private final boolean retry;
  private final int concurrency;
  private final Consumer<String> problems;
  private final Semaphore slots;
  private final ExecutorService threads;
  private final Map<SessionId, String> digests = new HashMap<>();
  private final LongAdder finished = new LongAdder();
  private final LongAdder alreadyFinished = new LongAdder();
  private final LongAdder unfinished = new LongAdder();
  private final LongAdder refused = new LongAdder();
  private final LongAdder turns = new LongAdder();
  private volatile boolean unavailable;
  private @Nullable Live live;

  /** The node starts with the first good record, so that bad input alone creates no store. */
  public Player(
      Supplier<EmbeddedHoldfast> nodes,
      @Nullable ToolEndpoint endpoint,
      boolean retry,
      int concurrency,
      Consumer<String> problems) {
    this.nodes = nodes;
    this.playback = new Playback(endpoint, retry);
    this.retry = retry;
    this.concurrency = concurrency;
    this.problems = problems;
    this.slots = new Semaphore(concurrency);
    this.threads = Executors.newFixedThreadPool(concurrency);
  }

  public Summary play(TranscriptFiles files, LongConsumer progress) {
    long before = 0;
    for (Path file : files.files()) {
      long start = before;
      new TranscriptReader(
              file,
              new TranscriptReader.Listener() {
                @Override
                public void conversation(Conversation conversation, String where, long bytesRead) {
                  submit(conversation, where);
                  progress.accept(start + bytesRead);
                }

                @Override
                public void bad(String where, String cause) {
                  refuse(where, cause);
                }
              })
          .read();
      before += file.toFile().length();
    }
    slots.acquireUninterruptibly(concurrency);
    return new Summary(
        finished.sum(),
        alreadyFinished.sum(),
        unfinished.sum(),
        refused.sum(),
        turns.sum(),
        playback.toolCalls(),
        unavailable);
  }

  private void submit(Conversation conversation, String where) {
    String earlier = digests.putIfAbsent(conversation.id(), conversation.digest());
    if (earlier != null) {
      if (!earlier.equals(conversation.digest())) {
        refuse(
            where,
            "id " + conversation.id().name() + " came earlier in this run, with different content");
      }
      return;
    }
    Live started = start();
    slots.acquireUninterruptibly();
    threads.execute(() -> {
      try {
        if (unavailable) {
          unfinished.increment();
        } else {
          resume(started, conversation, where);
        }
      } catch (SessionException.Erased e) {
        refuse(where, String.valueOf(e.getMessage()));
      } catch (RuntimeException e) {
        if (e instanceof StoreUnavailableException || e instanceof SessionException.Unanswered) {
          unavailable = true;
        }
        unfinished.increment();
        problems.accept(where + ": " + e.getMessage());
      } finally {
        slots.release();
      }
    });
  }

  private Live start() {
    if (live == null) {
      EmbeddedHoldfast node = nodes.get();
      live =
          new Live(
              node,
              node.holdfast().operations(),
              node.holdfast()
                  .register(Playback.AGENT, Playback.Opening.class, Integer.class, playback));
    }
    return live;
  }

  private void resume(Live started, Conversation conversation, String where) {
    SessionId id = conversation.id();
    int played = -1;
    if (Futures.join(started.operations.read(archive -> archive.find(id))).isPresent()) {
      // Checked before the session is woken, since its unfinished turn would go on with this
      // recording.
      if (!Futures.join(started.operations.read(archive -> recordingOf(archive, id)))
          .equals(conversation.digest())) {
        refuse(where, "id " + id.name() + " is in the store already, with different content");
        return;
      }
      StateAt stored =
          Futures.join(started.operations.read(archive -> archive.stateAt(id, Long.MAX_VALUE)));
      played = Playback.messagesPlayed(stored.state());
      if (played == conversation.messages().size()) {
        alreadyFinished.increment();
        finished.increment();
        return;
      }
      playback.load(conversation);
      stored.pending().stream()
          .filter(call -> retry && call.doubt() != null)
          .forEach(call ->
              Futures.join(
                  started.operations.resolve(
                      id, call.id(), new Resolution.SendAgain(), "run --in-doubt retry")));
    }
    playback.load(conversation);
    playFrom(started.sessions.get(id.name()), conversation, played);
    playback.unload(conversation);
    finished.increment();
  }

  private void playFrom(
      Session<Playback.Opening, Integer> session, Conversation conversation, int played) {
    List<Integer> starts = conversation.turnStarts();
    for (int turn = 0; turn < starts.size(); turn++) {
      int to = turn + 1 < starts.size() ? starts.get(turn + 1) : conversation.messages().size();
      if (to > played) {
        Futures.join(
            session.ask(
                "turn-" + (turn + 1), Playback.Opening.of(conversation, starts.get(turn), to)));
        turns.increment();
      }
    }
  }

  /** The digest in the session's first request. A fork has none, and so matches no recording. */
  private static String recordingOf(Archive archive, SessionId id) {
    archive.stateAt(id, 1);
    List<TimelineEntry> first = new ArrayList<>();
    archive.timeline(id, 1, 1, first::add);
    return first.get(0).content().path("request").path("recording").asText();
  }

  private void refuse(String where, String cause) {
    refused.increment();
    problems.accept(where + ": " + cause);
  }

  @Override
  public void close() {
    threads.shutdown();
    if (live != null) {
      live.node.close();
    }
  }
}
