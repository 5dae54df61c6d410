package dev.holdfast.session.archive;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.NullNode;
import com.fasterxml.jackson.databind.node.TextNode;
import dev.holdfast.session.SessionId;
import dev.holdfast.session.TokenTotals;
import dev.holdfast.session.archive.ConversationLine.Kind;
import dev.holdfast.session.archive.ConversationLine.State;
import dev.holdfast.session.archive.Timeline.Described;
import dev.holdfast.session.internal.chat.Elements;
import dev.holdfast.session.internal.effect.ForkLinks;
import dev.holdfast.session.internal.fold.Messages;
import dev.holdfast.session.internal.json.Json;
import dev.holdfast.session.internal.json.ValueCodec;
import dev.holdfast.session.internal.record.Entry;
import dev.holdfast.session.internal.record.Result;
import dev.holdfast.session.internal.record.StepNames;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Gathers entries into {@link ConversationLine}s, and leaves out the bookkeeping. */
final class Conversation implements Consumer<Described> {
  private static final int MAX_VALUE_BYTES = 20_000;

  /** Where a line begins. Its entry is not kept, since that may be large. */
  private record Place(long sequence, Instant at, long turn) {}

  private static final class Line {
    final Place first;
    final String name;
    Kind kind;
    JsonNode input = NullNode.instance;
    State state = State.DONE;
    String outcome = "";
    JsonNode output = NullNode.instance;
    int attempts = 1;
    boolean retrying;
    TokenTotals tokens = TokenTotals.NONE;
    @Nullable SessionId session;

    Line(Place first, Kind kind, String name) {
      this.first = first;
      this.kind = kind;
      this.name = name;
    }

    void becomes(State newState, String newOutcome) {
      state = newState;
      outcome = newOutcome;
    }
  }

  private final ValueCodec values;
  private final List<Line> lines = new ArrayList<>();

  /** The current turn's calls, by position. */
  private final Map<String, Line> calls = new HashMap<>();

  /** Tokens may be recorded before their step is. */
  private final Map<String, TokenTotals> tokens = new HashMap<>();

  Conversation(ValueCodec values) {
    this.values = values;
  }

  List<ConversationLine> lines() {
    return lines.stream()
        .map(line ->
            new ConversationLine(
                line.first.sequence(),
                line.first.at(),
                line.first.turn(),
                line.kind,
                line.name,
                line.input,
                line.state,
                line.outcome,
                line.output,
                line.attempts,
                line.tokens,
                line.session))
        .toList();
  }

  @Override
  public void accept(Described described) {
    Place at = new Place(described.sequence(), described.at(), described.turn());
    switch (described.entry()) {
      case Entry.TurnStarted started -> {
        calls.clear();
        tokens.clear();
        request(at, started.asQueued());
      }
      case Entry.Called called -> kindOf(called).ifPresent(kind -> begin(at, kind, called));
      case Entry.Completed completed ->
          on(completed.position(), line -> end(line, completed.result()));
      case Entry.Retrying retry ->
          on(
              retry.position(),
              line -> {
                // An effect's attempts are counted as they are sent.
                line.attempts += line.kind != Kind.EFFECT && line.retrying ? 1 : 0;
                line.retrying = true;
                line.becomes(
                    retry.doubt() == null ? State.OPEN : State.IN_DOUBT, "to be tried again");
              });
      case Entry.Resent resent ->
          on(
              resent.position(),
              line -> {
                line.attempts++;
                line.becomes(State.OPEN, "sent again");
              });
      case Entry.Parked parked ->
          on(parked.position(), line -> line.becomes(State.IN_DOUBT, "in doubt"));
      case Entry.Resolved resolved -> on(resolved.position(), line -> resolve(line, resolved));
      case Entry.Used used -> {
        tokens.put(
            used.position(),
            tokens.getOrDefault(used.position(), TokenTotals.NONE).plus(used.use()));
        on(used.position(), line -> line.tokens = line.tokens.plus(used.use()));
      }
      case Entry.TurnEnded ended -> {
        calls.values().stream()
            .filter(line -> line.state == State.OPEN)
            .forEach(line -> line.becomes(State.FAILED, "given up"));
        Line reply = add(at, Kind.REPLY, described.summary());
        end(reply, ended.result());
        if (ended.notUndone() != null) {
          reply.outcome += ", and nothing undid " + String.join(", ", ended.notUndone());
        }
      }
      case Entry.Signalled signalled ->
          add(at, Kind.NOTE, described.summary()).output = read(signalled.value());
      case Entry.Cancelled cancelled ->
          add(at, Kind.NOTE, described.summary()).output = TextNode.valueOf(cancelled.reason());
      case Entry.Noted noted ->
          add(at, Kind.NOTE, described.summary()).session =
              ForkLinks.in(noted.action()).orElse(null);
      case Entry.Withdrawn _, Entry.Unpaused _, Entry.Resumed _, Entry.Lost _ ->
          add(at, Kind.NOTE, described.summary());
      default -> {}
    }
  }

  private static Optional<Kind> kindOf(Entry.Called called) {
    return Optional.ofNullable(
        switch (called.kind()) {
          case STEP ->
              StepNames.isBookkeeping(called)
                  ? null
                  : called.name().equals(StepNames.MODEL) ? Kind.MODEL : Kind.STEP;
          case EFFECT -> Kind.EFFECT;
          case APPROVAL -> Kind.APPROVAL;
          case CHILD, START, SEND -> Kind.CHILD;
          case SIGNAL, TIMER -> Kind.WAIT;
          case REQUEST -> Kind.REQUEST;
          case REPLY -> Kind.REPLY;
          case PARALLEL, VERSION, RETURN -> null;
        });
  }

  private void begin(Place at, Kind kind, Entry.Called called) {
    Line line = new Line(at, kind, called.name());
    calls.put(called.position(), line);
    // A wait for a request shows once it has one.
    if (kind != Kind.REQUEST) {
      lines.add(line);
    }
    line.input =
        kind == Kind.MODEL || kind == Kind.REPLY ? NullNode.instance : read(called.input());
    line.tokens = tokens.getOrDefault(called.position(), TokenTotals.NONE);
    line.session = kind == Kind.CHILD ? SessionId.parse(called.name()) : null;
    line.becomes(State.OPEN, kind == Kind.EFFECT ? "under way" : "waiting");
    if (called.result() != null) {
      end(line, called.result());
    }
  }

  private void end(Line line, Result result) {
    line.attempts += line.kind != Kind.EFFECT && line.retrying ? 1 : 0;
    Json value = result.value();
    if (result.hasFailed()) {
      line.becomes(State.FAILED, "failed");
      line.output = TextNode.valueOf(result.readFailure().toString());
    } else if (line.kind == Kind.REQUEST) {
      if (value != null) {
        request(line.first, Messages.requestIn(value));
      }
    } else if (result.unusable() != null) {
      line.becomes(State.DONE, "done, but its result could not be kept");
    } else if (value == null) {
      line.becomes(
          line.kind == Kind.WAIT ? State.DONE : State.FAILED,
          switch (line.kind) {
            case APPROVAL -> "not answered in time";
            case WAIT -> "time was up";
            default -> "cancelled";
          });
    } else {
      line.becomes(State.DONE, "done");
      line.output = line.kind == Kind.MODEL ? wordsOf(value) : read(value);
    }
  }

  private void resolve(Line line, Entry.Resolved resolved) {
    Result result = resolved.result();
    boolean approval = line.kind == Kind.APPROVAL;
    if (result == null) {
      line.state = State.OPEN;
    } else {
      end(line, result);
    }
    if (approval) {
      line.state = Timeline.approval(resolved).approved() ? State.DONE : State.FAILED;
      line.output = TextNode.valueOf(Timeline.approval(resolved).comment());
    }
    line.outcome = Timeline.verdict(resolved, approval);
  }

  private void request(Place at, Entry.Queued request) {
    Line line = add(at, Kind.REQUEST, request.requestId());
    line.input = read(request.request());
    line.session = request.origin() == null ? null : SessionId.parse(request.origin().session());
  }

  private Line add(Place at, Kind kind, String name) {
    Line line = new Line(at, kind, name);
    lines.add(line);
    return line;
  }

  /** A call that began before the first record read has no line. */
  private void on(String position, Consumer<Line> change) {
    Optional.ofNullable(calls.get(position)).ifPresent(change);
  }

  /** A chat stores an answer alone, or inside its library's response. */
  private JsonNode wordsOf(Json stored) {
    JsonNode result = values.<JsonNode>decode(stored, JsonNode.class);
    JsonNode answer =
        result.has("message") || result.has("results") ? result.findPath("message") : result;
    return TextNode.valueOf(
        Elements.isAnswer(answer)
            ? start(TextNode.valueOf(Elements.textOf(answer)), MAX_VALUE_BYTES)
            : start(result, MAX_VALUE_BYTES));
  }

  private JsonNode read(Json stored) {
    JsonNode value = values.<JsonNode>decode(stored, JsonNode.class);
    return stored.size() > MAX_VALUE_BYTES
        ? TextNode.valueOf(start(value, MAX_VALUE_BYTES))
        : value;
  }

  /** A string's text or another value's JSON, cut after {@code chars}. */
  static String start(JsonNode value, int chars) {
    String text = value.isTextual() ? value.asText() : value.toString();
    return text.length() > chars ? text.substring(0, chars) + "…" : text;
  }
}
