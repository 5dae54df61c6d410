package dev.holdfast.session.archive;

import dev.holdfast.persistence.DamagedStreamException;
import dev.holdfast.persistence.ErasedStreamException;
import dev.holdfast.persistence.Store;
import dev.holdfast.persistence.StreamInfo;
import dev.holdfast.session.Failure;
import dev.holdfast.session.SessionId;
import dev.holdfast.session.SessionStatus;
import dev.holdfast.session.internal.fold.OpenTurn;
import dev.holdfast.session.internal.record.RecordCodec;
import dev.holdfast.session.internal.snapshot.Loader;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Describes sessions by their heads. */
record SessionListing(Store store) {
  private static final int PAGE = 500;

  Optional<SessionSummary> find(SessionId id) {
    return store.stream(id.streamId()).flatMap(this::summarize);
  }

  /** See {@link Archive#sessions}. */
  List<SessionSummary> page(
      @Nullable SessionStatus status, String prefix, @Nullable SessionId after, int limit) {
    String start = SessionId.STREAM_PREFIX + prefix;
    List<SessionSummary> found = new ArrayList<>();
    if (after == null) {
      store.stream(start)
          .flatMap(this::summarize)
          .filter(summary -> status == null || summary.status() == status)
          .ifPresent(found::add);
    }
    for (String cursor = after == null ? start : after.streamId(); found.size() < limit; ) {
      int wanted = Math.min(PAGE, limit - found.size());
      List<StreamInfo> page =
          status == SessionStatus.QUARANTINED
              ? store.quarantined(cursor, wanted)
              : status == null || status == SessionStatus.ERASED
                  ? store.streams(cursor, wanted)
                  : store.streamsWithStatus(status.label(), cursor, wanted);
      page.stream()
          .filter(stream -> stream.id().startsWith(start))
          .flatMap(stream -> summarize(stream).stream())
          .filter(summary -> status == null || summary.status() == status)
          .forEach(found::add);
      if (page.size() < wanted || !page.get(wanted - 1).id().startsWith(start)) {
        break;
      }
      cursor = page.get(wanted - 1).id();
    }
    return found;
  }

  private Optional<SessionSummary> summarize(StreamInfo stream) {
    SessionStatus status =
        stream.damage() != null
            ? SessionStatus.QUARANTINED
            : stream.erased()
                ? SessionStatus.ERASED
                : SessionStatus.ofLabel(stream.status().label()).orElse(SessionStatus.RUNNING);
    boolean timed =
        status == SessionStatus.WAITING
            || status == SessionStatus.STUCK
            || status == SessionStatus.AWAITING_APPROVAL;
    return SessionId.ofStream(stream.id())
        .map(id ->
            new SessionSummary(
                id,
                status,
                stream.lastSequence(),
                stream.updatedAt(),
                timed ? stream.status().wakeAt() : null,
                stream.damage(),
                status == SessionStatus.STUCK ? stuckCause(stream) : null));
  }

  /**
   * The head does not have it. Damage that this read meets is left for the next listing to show.
   */
  private @Nullable Failure stuckCause(StreamInfo stream) {
    try {
      OpenTurn open = Loader.fromSnapshot(store, stream.id(), stream.lastSequence()).state().open();
      return open == null ? null : RecordCodec.readFailureIfAny(open.runs().cause());
    } catch (DamagedStreamException | ErasedStreamException e) {
      return null;
    }
  }
}
