package dev.holdfast.session;

import com.fasterxml.jackson.core.type.TypeReference;
import java.lang.reflect.Type;

/** An agent with its name and the types of its requests and replies. */
public record AgentDefinition<I, O>(
    String name, Type requestType, Type replyType, Agent<I, O> agent) {
  public AgentDefinition {
    SessionId.checkAgent(name);
  }

  public static <I, O> AgentDefinition<I, O> of(
      String name, Class<I> requestType, Class<O> replyType, Agent<I, O> agent) {
    return new AgentDefinition<>(name, requestType, replyType, agent);
  }

  public static <I, O> AgentDefinition<I, O> of(
      String name, TypeReference<I> requestType, TypeReference<O> replyType, Agent<I, O> agent) {
    return new AgentDefinition<>(name, requestType.getType(), replyType.getType(), agent);
  }
}
