package dev.holdfast.session;

import com.fasterxml.jackson.core.type.TypeReference;
import java.lang.reflect.Type;
import java.util.function.Predicate;

/**
 * An agent with its name and the types of its requests and replies.
 *
 * @param clean the exceptions that mean, from any of its tools, that the effect was not performed
 */
public record AgentDefinition<I, O>(
    String name, Type requestType, Type replyType, Agent<I, O> agent, Predicate<Exception> clean) {
  public AgentDefinition {
    SessionId.checkAgent(name);
  }

  public static <I, O> AgentDefinition<I, O> of(
      String name, Class<I> requestType, Class<O> replyType, Agent<I, O> agent) {
    return new AgentDefinition<>(name, requestType, replyType, agent, thrown -> false);
  }

  public static <I, O> AgentDefinition<I, O> of(
      String name, TypeReference<I> requestType, TypeReference<O> replyType, Agent<I, O> agent) {
    return new AgentDefinition<>(
        name, requestType.getType(), replyType.getType(), agent, thrown -> false);
  }

  /** As {@link Call#cleanOn}, for every effect of this agent. */
  public AgentDefinition<I, O> cleanOn(Class<? extends Exception> type) {
    return cleanIf(type::isInstance);
  }

  public AgentDefinition<I, O> cleanIf(Predicate<Exception> more) {
    return new AgentDefinition<>(name, requestType, replyType, agent, clean.or(more));
  }
}
