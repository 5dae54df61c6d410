package dev.holdfast.session.archive;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import dev.holdfast.persistence.StoredEvent;
import dev.holdfast.session.Approval;
import dev.holdfast.session.ModelUse;
import dev.holdfast.session.internal.fold.Messages;
import dev.holdfast.session.internal.record.Entry;
import dev.holdfast.session.internal.record.RecordCodec;
import dev.holdfast.session.internal.record.Result;
import java.time.Instant;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Describes a session's records, in order. It must first learn the earlier entries of the first
 * one's turn.
 */
final class Timeline implements Consumer<StoredEvent> {
  /** An entry, with its place and its line. */
  record Described(long sequence, Instant at, long turn, String summary, Entry entry) {
    TimelineEntry withContent() {
      JsonNode content = RecordCodec.toTree(entry);
      return new TimelineEntry(sequence, at, turn, content.path("type").asText(), summary, content);
    }
  }

  private final Consumer<Described> visitor;
  private final Map<String, Entry.Called> calls = new HashMap<>();
  private long turn;

  Timeline(Consumer<Described> visitor) {
    this.visitor = visitor;
  }

  /** Whether what follows this entry can be described without those before it. */
  static boolean beginsTurn(Entry entry) {
    return entry instanceof Entry.TurnStarted
        || entry instanceof Entry.Resumed
        || entry instanceof Entry.Forked;
  }

  /** Whether the lines of later entries depend on this one. */
  static boolean isReferredTo(Entry entry) {
    return beginsTurn(entry) || entry instanceof Entry.Called;
  }

  void learn(Entry entry) {
    switch (entry) {
      case Entry.TurnStarted started -> turn = started.turn();
      case Entry.Forked forked -> turn = forked.turn();
      case Entry.Called called -> calls.put(called.position(), called);
      case Entry.Resumed resumed -> {
        turn = resumed.started().turn();
        resumed.calls().forEach(this::learn);
      }
      default -> {}
    }
  }

  @Override
  public void accept(StoredEvent event) {
    for (Entry entry : RecordCodec.decode(event.payload())) {
      learn(entry);
      visitor.accept(
          new Described(
              event.sequence(),
              Instant.ofEpochMilli(event.timestamp()),
              turn,
              summarize(entry),
              entry));
    }
  }

  private String summarize(Entry entry) {
    if (entry instanceof Entry.TurnStarted started) {
      return "turn " + turn + " started, request " + started.requestId() + from(started.origin());
    } else if (entry instanceof Entry.Queued queued) {
      return "request " + queued.requestId() + from(queued.origin()) + " queued";
    } else if (entry instanceof Entry.Withdrawn withdrawn) {
      return "request "
          + withdrawn.requestId()
          + " will not run: "
          + RecordCodec.readFailure(withdrawn.failure()).message();
    } else if (entry instanceof Entry.Delivered delivered) {
      return delivered.mail().size() + " of its messages delivered";
    } else if (entry instanceof Entry.Called called) {
      Result result = called.result();
      return called.kind().name().toLowerCase(Locale.ROOT)
          + " "
          + call(called.position())
          + (result != null
              ? result.hasFailed() ? " failed with " + result.readFailure().type() : ""
              : called.kind() == Entry.Kind.EFFECT
                  ? " intended"
                  : called.kind() == Entry.Kind.STEP ? " tried" : " awaited");
    } else if (entry instanceof Entry.Completed completed) {
      Result result = completed.result();
      Entry.Called called = calls.get(completed.position());
      Entry.Kind kind = called == null ? null : called.kind();
      if (kind == Entry.Kind.PARALLEL) {
        return call(completed.position())
            + " decided by branch "
            + RecordCodec.read(requireNonNull(result.value()).read(), Integer.class);
      }
      if (kind == Entry.Kind.REQUEST) {
        return call(completed.position())
            + " took "
            + Messages.requestIn(requireNonNull(result.value())).requestId();
      }
      return call(completed.position())
          + (result.hasFailed()
              ? " failed with " + result.readFailure().type()
              : result.unusable() != null
                  ? " was done, but its result could not be kept"
                  : result.isNone() && kind == Entry.Kind.APPROVAL
                      ? " not answered in time"
                      : " finished");
    } else if (entry instanceof Entry.Retrying retry) {
      return call(retry.position())
          + (retry.failure() == null
              ? " gave no result"
              : " failed with " + RecordCodec.readFailure(retry.failure()).type())
          + (retry.doubt() == null ? "" : ", in doubt")
          + ", next attempt at "
          + Instant.ofEpochMilli(retry.retryAt());
    } else if (entry instanceof Entry.SetAside aside) {
      return call(aside.position()) + " set a signal aside. " + aside.reason();
    } else if (entry instanceof Entry.Lost lost) {
      return "up to " + lost.records() + " records were given up here";
    } else if (entry instanceof Entry.Filed filed) {
      return filed.chunks().size() + " old ids filed";
    } else if (entry instanceof Entry.Used(String position, ModelUse use)) {
      return "a model answered %d.%s with %d tokens in and %d out (%s)"
          .formatted(turn, position, use.inputTokens(), use.outputTokens(), use.finishReason());
    } else if (entry instanceof Entry.Kept) {
      return "turn " + turn + " kept changes to the state";
    } else if (entry instanceof Entry.Claimed claimed) {
      return "turn " + turn + " taken up by process " + claimed.owner();
    } else if (entry instanceof Entry.Released released) {
      return "turn " + turn + describe(released);
    } else if (entry instanceof Entry.Unpaused unpaused) {
      return "turn " + turn + " resumed by " + unpaused.operator();
    } else if (entry instanceof Entry.Resumed resumed) {
      return "turn " + turn + " resumed by " + resumed.operator();
    } else if (entry instanceof Entry.Resent resent) {
      return call(resent.position()) + " sent again, same key";
    } else if (entry instanceof Entry.Parked parked) {
      return call(parked.position()) + " in doubt: " + parked.cause();
    } else if (entry instanceof Entry.Resolved resolved) {
      Entry.Called called = calls.get(resolved.position());
      return call(resolved.position())
          + " "
          + verdict(resolved, called != null && called.kind() == Entry.Kind.APPROVAL);
    } else if (entry instanceof Entry.Suspended suspended) {
      return "turn "
          + turn
          + " suspended"
          + suspended.held().stream()
              .map(held -> ", " + held.name() + " waits for limit " + held.limit())
              .distinct()
              .collect(Collectors.joining());
    } else if (entry instanceof Entry.Signalled signalled) {
      return "signal " + signalled.name() + " received";
    } else if (entry instanceof Entry.Cancelled cancelled) {
      return "turn " + turn + " cancelled by " + cancelled.operator();
    } else if (entry instanceof Entry.TurnEnded ended) {
      return "turn "
          + turn
          + (ended.result().hasFailed() ? " failed" : " ended")
          + ", state "
          + ended.digest().substring(0, 12)
          + (ended.notUndone() == null
              ? ""
              : "; nothing undid " + String.join(", ", ended.notUndone()));
    } else if (entry instanceof Entry.Forked forked) {
      return "forked from turn " + turn + " of " + forked.parent() + " by " + forked.operator();
    }
    Entry.Noted noted = (Entry.Noted) entry;
    return noted.action() + " by " + noted.operator();
  }

  /** What an operator decided, and who they were. */
  static String verdict(Entry.Resolved resolved, boolean isApproval) {
    Result result = resolved.result();
    String verdict;
    if (isApproval) {
      verdict = approval(resolved).approved() ? "approved" : "denied";
    } else if (result == null) {
      verdict = resolved.notPerformed() ? "declared not performed" : "released to be sent again";
    } else {
      verdict = result.hasFailed() ? "declared failed" : "confirmed as done";
    }
    return verdict + " by " + resolved.operator();
  }

  static Approval approval(Entry.Resolved resolved) {
    return RecordCodec.read(
        requireNonNull(requireNonNull(resolved.result()).value()).read(), Approval.class);
  }

  private static String describe(Entry.Released released) {
    if (released.failure() == null) {
      return released.diverged() ? " diverged" : " given up by its process, for another to take";
    }
    return " stopped by "
        + RecordCodec.readFailure(released.failure()).type()
        + (released.retryAt() == null
            ? ""
            : ", stuck until " + Instant.ofEpochMilli(released.retryAt()));
  }

  private String call(String position) {
    return turn
        + "."
        + position
        + " "
        + (calls.containsKey(position) ? calls.get(position).name() : "");
  }

  private static String from(Entry.@Nullable Origin origin) {
    return origin == null ? "" : " from " + origin.session();
  }
}
