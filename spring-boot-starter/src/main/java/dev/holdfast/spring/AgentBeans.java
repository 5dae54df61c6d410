package dev.holdfast.spring;

import dev.holdfast.session.Agent;
import dev.holdfast.session.AgentDefinition;
import java.lang.reflect.Type;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.core.ResolvableType;

/**
 * The application's agents: each {@link AgentDefinition} bean, and each {@link Agent} bean under
 * its own name.
 */
public final class AgentBeans {
  private final ConfigurableListableBeanFactory beans;

  AgentBeans(ConfigurableListableBeanFactory beans) {
    this.beans = beans;
  }

  /** For deploying one on a scenario of the test kit. */
  @SuppressWarnings("unchecked") // The types are compared first.
  public <I, O> AgentDefinition<I, O> definition(
      String name, Class<I> requestType, Class<O> replyType) {
    return (AgentDefinition<I, O>)
        all().stream()
            .filter(agent ->
                agent.name().equals(name)
                    && agent.requestType().equals(requestType)
                    && agent.replyType().equals(replyType))
            .findFirst()
            .orElseThrow(() ->
                new IllegalArgumentException(
                    "No agent named "
                        + name
                        + " takes "
                        + requestType.getName()
                        + " and gives "
                        + replyType.getName()));
  }

  public List<AgentDefinition<?, ?>> all() {
    List<AgentDefinition<?, ?>> all = new ArrayList<>();
    for (String name : beans.getBeanNamesForType(AgentDefinition.class)) {
      all.add((AgentDefinition<?, ?>) beans.getBean(name));
    }
    for (String name : beans.getBeanNamesForType(Agent.class)) {
      Agent<?, ?> agent = (Agent<?, ?>) beans.getBean(name);
      // One that a definition holds has its name there.
      if (all.stream().noneMatch(definition -> definition.agent().equals(agent))) {
        all.add(define(name, agent));
      }
    }
    return all;
  }

  private <I, O> AgentDefinition<I, O> define(String name, Agent<I, O> agent) {
    ResolvableType types =
        Stream.of(
                beans.containsBeanDefinition(name)
                    ? beans.getMergedBeanDefinition(name).getResolvableType()
                    : ResolvableType.NONE,
                ResolvableType.forInstance(agent))
            .map(type -> type.as(Agent.class))
            .filter(type -> type.hasGenerics() && !type.hasUnresolvableGenerics())
            .findFirst()
            .orElseThrow(() ->
                new IllegalStateException(
                    "The request and reply types of the agent "
                        + name
                        + " are not known. Declare its bean as Agent<Request, Reply>, or as an AgentDefinition."));
    return new AgentDefinition<>(
        name, typeOf(types.getGeneric(0)), typeOf(types.getGeneric(1)), agent, _ -> false);
  }

  /** Spring wraps the types that it has resolved. */
  private static Type typeOf(ResolvableType type) {
    return type.hasGenerics() ? type.getType() : type.toClass();
  }
}
