package dev.holdfast.session.internal.session;

import dev.holdfast.session.AgentDefinition;
import dev.holdfast.session.SessionEvent;
import dev.holdfast.session.SessionId;
import dev.holdfast.session.internal.context.Contexts;
import dev.holdfast.session.internal.json.ValueCodec;
import dev.holdfast.session.internal.limit.Ticket;
import dev.holdfast.session.internal.wire.Answer;
import dev.holdfast.session.internal.wire.Request;
import java.time.Clock;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Function;

/**
 * What the sessions on one node share.
 *
 * @param self this process's name as the owner of a turn
 * @param agents by name; more may be added
 * @param answers sends an answer to a caller, from any thread
 */
public record Host(
    SessionSettings settings,
    String storeId,
    long self,
    Clock clock,
    ValueCodec values,
    Function<SessionId, Contexts> contexts,
    Map<String, AgentDefinition<?, ?>> agents,
    Records records,
    Scheduling scheduling,
    Peers peers,
    Ticket.Source limits,
    StoppedSessions stopped,
    ProgressLogs progressLogs,
    BiConsumer<Request.Caller, Answer> answers,
    Consumer<SessionEvent> events) {
  public Optional<AgentDefinition<?, ?>> agent(SessionId id) {
    return Optional.ofNullable(agents.get(id.agent()));
  }
}
