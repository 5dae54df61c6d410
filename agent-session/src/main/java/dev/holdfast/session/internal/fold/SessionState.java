package dev.holdfast.session.internal.fold;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.holdfast.guard.seal.FieldWriter;
import dev.holdfast.guard.seal.Hash;
import dev.holdfast.persistence.StreamStatus;
import dev.holdfast.session.SessionStatus;
import dev.holdfast.session.TokenTotals;
import dev.holdfast.session.internal.json.Json;
import dev.holdfast.session.internal.json.Mappers;
import dev.holdfast.session.internal.record.Change;
import dev.holdfast.session.internal.record.Entry;
import dev.holdfast.session.internal.record.RecordCodec;
import dev.holdfast.session.internal.record.Result;
import dev.holdfast.session.internal.state.Chunks;
import dev.holdfast.session.internal.state.Keys;
import java.time.Instant;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * All that a session's records add up to.
 *
 * @param sequence the last record
 * @param turns how many turns have ended
 * @param values the user's state after the last of those
 * @param books request ids, signals and the like
 */
public record SessionState(
    long sequence, long turns, Chunks values, Chunks books, @Nullable OpenTurn open) {
  public static final SessionState EMPTY = new SessionState(0, 0, Chunks.EMPTY, Chunks.EMPTY, null);

  /** A request whose outcome is in record {@code sequence}. */
  public record Answered(String requestDigest, long sequence) {
    public static Answered of(byte[] chunk) {
      String text = new String(chunk, 1, chunk.length - 2, UTF_8);
      return new Answered(text.substring(text.indexOf(':') + 1), Filing.recordIn(chunk));
    }
  }

  public byte @Nullable [] chunk(String key) {
    return (Keys.isUsers(key) ? values : books).get(key);
  }

  public SessionState withChunk(String key, byte @Nullable [] value) {
    return Keys.isUsers(key)
        ? new SessionState(sequence, turns, values.with(key, value), books, open)
        : new SessionState(sequence, turns, values, books.with(key, value), open);
  }

  /** The number that a chunk of the books holds, or 0. */
  public TokenTotals tokens() {
    byte[] sum = chunk(Keys.TOKENS);
    return sum == null ? TokenTotals.NONE : RecordCodec.read(sum, TokenTotals.class);
  }

  public long count(String key) {
    byte[] stored = chunk(key);
    return stored == null ? 0 : Long.parseLong(new String(stored, UTF_8));
  }

  /** 128 bits: enough to tell a retry from another body under the same id. */
  public static String requestDigest(Json request) {
    return Base64.getEncoder()
        .withoutPadding()
        .encodeToString(Arrays.copyOf(Hash.of(request.read()).bytes(), 16));
  }

  public SessionStatus status() {
    if (open == null) {
      return ChunkQueue.REQUESTS.isEmpty(this) ? SessionStatus.IDLE : SessionStatus.RUNNING;
    }
    if (isPaused(open)) {
      return open.runs().diverged() ? SessionStatus.DIVERGED : SessionStatus.STUCK;
    }
    if (!open.suspended()) {
      return SessionStatus.RUNNING;
    }
    List<RecordedCall> pending = open.pending();
    return pending.stream().anyMatch(call -> call.doubt() != null)
        ? SessionStatus.IN_DOUBT
        : pending.stream().anyMatch(call -> call.called().kind() == Entry.Kind.APPROVAL)
            ? SessionStatus.AWAITING_APPROVAL
            : SessionStatus.WAITING;
  }

  /**
   * A session with anything to do is always due, so that the sweeper resumes it if its node is
   * lost.
   */
  public StreamStatus streamStatus() {
    SessionStatus status = status();
    Optional<Long> wake =
        status == SessionStatus.RUNNING || !ChunkQueue.MAIL.isEmpty(this)
            ? Optional.of(0L)
            : open == null
                ? Optional.empty()
                : isPaused(open)
                    ? Optional.ofNullable(open.runs().retryAt())
                    : open.held().isEmpty() && Settlement.due(this, Long.MIN_VALUE).isEmpty()
                        ? open.nextDeadline()
                        : Optional.of(0L);
    return new StreamStatus(status.label(), wake.map(Instant::ofEpochMilli).orElse(null));
  }

  /** A cancel ends the pause of a turn that is stuck or diverged. */
  private static boolean isPaused(OpenTurn turn) {
    return turn.runs().retryAt() != null && turn.cancelled() == null;
  }

  /** The unfinished turn's values, which like the chunks are verified by reading them. */
  public Stream<Json> pendingValues() {
    if (open == null) {
      return Stream.empty();
    }
    return Stream.of(
            Stream.of(open.started().request(), open.runs().cause()),
            open.kept().values().stream().map(Change::value),
            open.calls().values().stream()
                .flatMap(call ->
                    Stream.concat(
                        Stream.of(
                            call.called().input(), call.called().key(), call.tries().failure()),
                        Objects.requireNonNullElse(call.result(), Result.NONE).parts())))
        .flatMap(values -> values)
        .filter(Objects::nonNull);
  }

  /**
   * The SHA-256 of everything in this state, made a chunk at a time so that no copy of it is held.
   */
  public Hash contentHash() {
    AtomicReference<Hash> chain = new AtomicReference<>(Hash.ZERO);
    Stream.of(values, books)
        .forEach(chunks ->
            chunks.forEach((key, value) ->
                chain.updateAndGet(before ->
                    Hash.of(
                        new FieldWriter(value.length + 128)
                            .bytes(before.bytes())
                            .bytes(Mappers.write(Mappers.OWN.writer(), key))
                            .bytes(value)
                            .toBytes()))));
    FieldWriter out =
        new FieldWriter(1024)
            .number(sequence)
            .number(turns)
            .bytes(requireNonNull(chain.get()).bytes());
    if (open != null) {
      out.bytes(
          Mappers.write(
              Mappers.OWN.writer(),
              Arrays.asList(
                  open.started(),
                  open.inOrder(),
                  open.cancelled(),
                  open.blockedOn(),
                  open.runs(),
                  open.keptChanges(),
                  open.earlierAttempts())));
    }
    return Hash.of(out.toBytes());
  }
}
