package dev.holdfast.session.internal.fold;

import static java.util.Objects.requireNonNull;

import dev.holdfast.session.Failure;
import dev.holdfast.session.internal.json.Json;
import dev.holdfast.session.internal.record.Entry;
import dev.holdfast.session.internal.record.Mail;
import dev.holdfast.session.internal.record.RecordCodec;
import dev.holdfast.session.internal.record.Result;
import dev.holdfast.session.internal.state.Keys;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The part of the fold that keeps requests and mail. No entry says "send this": mail follows from
 * the call, the cancel or the outcome that causes it, so it is stored with that or not at all.
 */
public final class Messages {
  private final Edits edits;

  Messages(Edits edits) {
    this.edits = edits;
  }

  /** The request with this id, if it is stored and has no outcome yet. */
  public static Optional<Entry.Queued> unanswered(SessionState state, String requestId) {
    OpenTurn open = state.open();
    if (open != null && open.started().requestId().equals(requestId)) {
      return Optional.of(open.started().asQueued());
    }
    return ChunkQueue.REQUESTS.find(state, requestId).or(() -> taken(state, requestId));
  }

  /** All such requests. */
  public static List<Entry.Queued> unanswered(SessionState state) {
    List<Entry.Queued> all = new ArrayList<>(ChunkQueue.REQUESTS.first(state, Integer.MAX_VALUE));
    if (state.open() != null) {
      all.add(state.open().started().asQueued());
      takenBy(state.open())
          .forEach(request -> taken(state, request.requestId()).ifPresent(all::add));
    }
    return all;
  }

  /** The request that is the result of a wait for one. */
  public static Entry.Queued requestIn(Json result) {
    return RecordCodec.read(result.read(), Entry.Queued.class);
  }

  /** The requests that {@code turn} has taken from the queue. */
  public static List<Entry.Queued> takenBy(OpenTurn turn) {
    List<Entry.Queued> taken = new ArrayList<>(0);
    for (RecordedCall call : turn.calls().values()) {
      if (call.called().kind() == Entry.Kind.REQUEST && call.result() != null) {
        taken.add(requestIn(requireNonNull(call.result().value())));
      }
    }
    return taken;
  }

  /** A request's outcome as the result of the call that waits for it. */
  public static Result resultOf(Result outcome, @Nullable List<String> notUndone) {
    if (notUndone == null || notUndone.isEmpty()) {
      return outcome;
    }
    Failure failure = outcome.readFailure();
    return Result.failed(
        failure.withMessage(
            failure.message() + ". Nothing undid its effects " + String.join(", ", notUndone)));
  }

  private static Optional<Entry.Queued> taken(SessionState state, String requestId) {
    return Optional.ofNullable(state.chunk(Keys.takenRequest(requestId)))
        .map(json -> RecordCodec.read(json, Entry.Queued.class));
  }

  void started(Entry.TurnStarted started) {
    ChunkQueue.REQUESTS.remove(edits, started.requestId());
  }

  void withdrawn(Entry.Withdrawn withdrawn) {
    Entry.Queued request =
        ChunkQueue.REQUESTS.find(edits.state(), withdrawn.requestId()).orElseThrow();
    ChunkQueue.REQUESTS.remove(edits, request.requestId());
    answered(
        request.requestId(),
        request.request(),
        request.origin(),
        new Result(null, withdrawn.failure(), null));
  }

  void called(OpenTurn turn, Entry.Called called) {
    Result result = called.result();
    if (called.kind() == Entry.Kind.REPLY) {
      answerTaken(called.name(), requireNonNull(result));
    } else if (called.kind() == Entry.Kind.CHILD && result == null) {
      ask(turn, called);
    } else if (called.kind() == Entry.Kind.START && result != null && result.value() != null) {
      post(
          new Mail(
              keyOf(called),
              Mail.Type.REQUEST,
              called.name(),
              text(result.value()),
              null,
              Result.of(called.input()),
              called.context()));
    } else if (called.kind() == Entry.Kind.SEND && result != null && result.value() != null) {
      post(
          new Mail(
              keyOf(called),
              Mail.Type.SIGNAL,
              called.name(),
              keyOf(called),
              text(result.value()),
              Result.of(called.input()),
              null));
    }
  }

  void completed(Entry.Called wait, Result result) {
    if (wait.kind() == Entry.Kind.CHILD) {
      ChunkQueue.MAIL.remove(edits, keyOf(wait));
    } else if (wait.kind() == Entry.Kind.REQUEST) {
      Json request = requireNonNull(result.value());
      String requestId = requestIn(request).requestId();
      ChunkQueue.REQUESTS.remove(edits, requestId);
      edits.set(Keys.takenRequest(requestId), request.read());
    }
  }

  /** Passes a cancel on to the children that it has reached between these two states. */
  void cancelled(OpenTurn before, OpenTurn after) {
    for (RecordedCall call : after.children()) {
      String position = call.called().position();
      if (after.isCancelled(position) && !before.isCancelled(position)) {
        cancel(call.called());
      }
    }
  }

  /** Their reports may have been in the records that were lost. */
  void askChildrenAgain(OpenTurn turn) {
    turn.children().forEach(call -> ask(turn, call.called()));
  }

  /** A request that the turn took and did not answer shares its outcome. */
  void ended(OpenTurn turn, Entry.TurnEnded ended) {
    Result outcome = resultOf(ended.result(), ended.notUndone());
    Entry.TurnStarted started = turn.started();
    answered(started.requestId(), started.request(), started.origin(), outcome);
    takenBy(turn).forEach(request -> answerTaken(request.requestId(), outcome));
  }

  private void ask(OpenTurn turn, Entry.Called child) {
    post(
        new Mail(
            keyOf(child),
            Mail.Type.REQUEST,
            child.name(),
            keyOf(child),
            child.position(),
            Result.of(child.input()),
            child.context()));
    if (turn.isCancelled(child.position())) {
      cancel(child);
    }
  }

  private void cancel(Entry.Called child) {
    post(
        new Mail(
            "cancel " + keyOf(child),
            Mail.Type.CANCEL,
            child.name(),
            keyOf(child),
            child.position(),
            null,
            null));
  }

  private void answerTaken(String requestId, Result outcome) {
    taken(edits.state(), requestId)
        .ifPresent(request -> {
          edits.set(Keys.takenRequest(requestId), null);
          answered(requestId, request.request(), request.origin(), outcome);
        });
  }

  private void answered(
      String requestId, Json request, Entry.@Nullable Origin origin, Result outcome) {
    edits.set(
        Keys.request(requestId),
        Json.ofText(edits.sequence() + ":" + SessionState.requestDigest(request)).read());
    if (origin != null) {
      post(
          new Mail(
              "report " + requestId,
              Mail.Type.REPORT,
              origin.session(),
              requestId,
              origin.position(),
              outcome,
              null));
    }
  }

  private void post(Mail mail) {
    ChunkQueue.MAIL.add(edits, mail);
  }

  private static String keyOf(Entry.Called called) {
    return requireNonNull(called.key()).asText();
  }

  private static String text(Json string) {
    return RecordCodec.read(string.read(), String.class);
  }
}
