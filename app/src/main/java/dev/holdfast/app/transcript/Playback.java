package dev.holdfast.app.transcript;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.NullNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.holdfast.operator.admin.Views;
import dev.holdfast.session.Agent;
import dev.holdfast.session.Call;
import dev.holdfast.session.CallFailedException;
import dev.holdfast.session.InDoubt;
import dev.holdfast.session.SessionId;
import dev.holdfast.session.State;
import dev.holdfast.session.StateView;
import dev.holdfast.session.Turn;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.LongAdder;
import org.jspecify.annotations.Nullable;

/** The agent that plays a recording: each model reply is a step, and each tool call an effect. */
public final class Playback implements Agent<Playback.Opening, Integer> {
  public static final String AGENT = "conversation";

  private static final String MESSAGES = "messages";
  private static final String FIELDS = "fields";
  private static final String LENGTH = "length";

  /**
   * A turn's request.
   *
   * @param recording the conversation's digest
   * @param from the turn's first message, and {@code to} the first of the next
   * @param message that first message, unless it is the model's
   */
  public record Opening(String recording, int from, int to, @Nullable JsonNode message) {
    static Opening of(Conversation conversation, int from, int to) {
      Message first = from < to ? conversation.messages().get(from) : null;
      return new Opening(
          conversation.digest(), from, to, first == null || first.isReply() ? null : first.json());
    }
  }

  /** What is sent for a tool call. */
  public record ToolRequest(String session, String id, String name, JsonNode arguments) {}

  private record Answer(int message, JsonNode json) {}

  private final Map<String, Conversation> recordings = new ConcurrentHashMap<>();
  private final LongAdder toolCalls = new LongAdder();
  private final @Nullable ToolEndpoint endpoint;
  private final InDoubt<JsonNode> policy;

  Playback(@Nullable ToolEndpoint endpoint, boolean retry) {
    this.endpoint = endpoint;
    this.policy = retry ? InDoubt.sendAgain() : InDoubt.park();
  }

  /**
   * The conversation in a session's state, as {@code run} reads it; empty if it has no messages.
   */
  public static Optional<JsonNode> export(SessionId id, JsonNode state) {
    boolean played = id.agent().equals(AGENT);
    JsonNode fields = played ? state.path("values").path(FIELDS) : NullNode.getInstance();
    if (!fields.isObject() && !state.path("lists").has(MESSAGES)) {
      return Optional.empty();
    }
    ObjectNode record = Views.JSON.createObjectNode().put("id", played ? id.name() : id.toString());
    // A numeric id comes back as a number, but a fork goes by its own name.
    fields
        .propertyStream()
        .filter(
            field -> !field.getKey().equals("id") || field.getValue().asText().equals(id.name()))
        .forEach(field -> record.set(field.getKey(), field.getValue()));
    record.putArray(MESSAGES).addAll(state.path("lists").path(MESSAGES).valueStream().toList());
    return Optional.of(record);
  }

  /** Whether a session that plays a recording has reached its end. */
  public static boolean isWhole(SessionId id, JsonNode state) {
    return !id.agent().equals(AGENT)
        || state.path("values").path(LENGTH).asInt(-1) == state.path("lists").path(MESSAGES).size();
  }

  static int messagesPlayed(StateView state) {
    return state.get(LENGTH, Integer.class).isEmpty()
        ? -1
        : state.list(MESSAGES, JsonNode.class).size();
  }

  void load(Conversation conversation) {
    recordings.put(conversation.digest(), conversation);
  }

  /** Only once no turn of it can run any more. */
  void unload(Conversation conversation) {
    recordings.remove(conversation.digest());
  }

  long toolCalls() {
    return toolCalls.sum();
  }

  @Override
  public Integer run(Turn turn, Opening opening) {
    Conversation conversation = requireNonNull(recordings.get(opening.recording));
    List<Message> messages = conversation.messages();
    State state = turn.state();
    if (opening.from == 0) {
      state.put(FIELDS, conversation.fields());
      state.put(LENGTH, messages.size());
    }
    Map<String, Deque<Answer>> answers = answersByCall(messages, opening);
    Map<Integer, JsonNode> results = new HashMap<>();
    for (int i = opening.from; i < opening.to; i++) {
      int index = i;
      Message message = messages.get(i);
      JsonNode json =
          i == opening.from && !message.isReply()
              ? requireNonNull(opening.message)
              : results.remove(i);
      if (json == null) {
        json =
            turn.step(
                message.isReply() ? "model" : message.role() + " message",
                state.list(MESSAGES, JsonNode.class),
                JsonNode.class,
                history -> message.json());
      }
      state.append(MESSAGES, json);
      for (Message.ToolCall call : message.calls()) {
        Deque<Answer> candidates = answers.getOrDefault(call.id(), new ArrayDeque<>());
        while (!candidates.isEmpty() && candidates.getFirst().message < index) {
          candidates.removeFirst();
        }
        Answer answer = candidates.pollFirst();
        JsonNode result = effect(turn, call, answer == null ? NullNode.getInstance() : answer.json);
        if (answer != null
            && answer.json.equals(result)
            && answer.json.equals(messages.get(answer.message).json())) {
          results.put(answer.message, result);
        }
      }
    }
    return opening.to;
  }

  /** Null for an effect that an operator resolved as failed: the recording goes on all the same. */
  private @Nullable JsonNode effect(Turn turn, Message.ToolCall call, JsonNode recorded) {
    try {
      return turn.effect(
          Call.of(call.name(), JsonNode.class).whenInDoubt(policy),
          new ToolRequest(turn.sessionId().name(), call.id(), call.name(), call.arguments()),
          (request, key) -> {
            toolCalls.increment();
            if (endpoint != null) {
              endpoint.post(request, key);
            }
            return recorded;
          });
    } catch (CallFailedException e) {
      return null;
    }
  }

  private static Map<String, Deque<Answer>> answersByCall(List<Message> messages, Opening opening) {
    Map<String, Deque<Answer>> answers = new HashMap<>();
    for (int i = opening.from; i < opening.to; i++) {
      for (Message.ToolResult result : messages.get(i).answers()) {
        answers
            .computeIfAbsent(result.callId(), id -> new ArrayDeque<>())
            .add(new Answer(i, result.json()));
      }
    }
    return answers;
  }
}
