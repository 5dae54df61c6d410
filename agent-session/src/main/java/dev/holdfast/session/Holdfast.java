package dev.holdfast.session;

import dev.holdfast.persistence.HoldfastPlugin;
import dev.holdfast.session.internal.node.Node;
import org.apache.pekko.actor.typed.ActorSystem;
import org.apache.pekko.actor.typed.Extension;
import org.apache.pekko.actor.typed.ExtensionId;

/**
 * The sessions of one actor system. Its configuration includes {@code holdfast-single-node} or
 * {@code holdfast-cluster}.
 */
public final class Holdfast implements Extension {
  private static final ExtensionId<Holdfast> ID =
      new ExtensionId<>() {
        @Override
        public Holdfast createExtension(ActorSystem<?> system) {
          return new Holdfast(system);
        }
      };

  private final Node node;
  private final Operations operations;

  private Holdfast(ActorSystem<?> system) {
    node = new Node(system, this::handle);
    operations = new Operations(node, new Schedules(node));
  }

  /** Opens the store and starts hosting sessions, the first time that it is called. */
  public static Holdfast get(ActorSystem<?> system) {
    // Pekko would remember a failure inside the extension, so the store is opened outside it.
    Node.checkConfiguration(system);
    HoldfastPlugin.get(system).store();
    return ID.apply(system);
  }

  /** Hosts an agent on this node, and resumes its unfinished turns. Register it on every node. */
  public <I, O> Sessions<I, O> register(AgentDefinition<I, O> definition) {
    node.register(definition);
    return name ->
        new Session<>(
            node,
            new SessionId(definition.name(), name),
            definition.requestType(),
            definition.replyType());
  }

  public <I, O> Sessions<I, O> register(
      String name, Class<I> requestType, Class<O> replyType, Agent<I, O> agent) {
    return register(AgentDefinition.of(name, requestType, replyType, agent));
  }

  /**
   * The sessions of an agent that is registered elsewhere or later, as for one that asks its own
   * kind.
   */
  public <I, O> Sessions<I, O> sessions(String agent, Class<I> requestType, Class<O> replyType) {
    SessionId.checkAgent(agent);
    return name -> handle(new SessionId(agent, name), requestType, replyType);
  }

  private <I, O> Session<I, O> handle(SessionId id, Class<I> requestType, Class<O> replyType) {
    return new Session<>(node, id, requestType, replyType);
  }

  public Schedules schedules() {
    return operations.schedules();
  }

  public JsonValues values() {
    return node.values();
  }

  public Operations operations() {
    return operations;
  }
}
