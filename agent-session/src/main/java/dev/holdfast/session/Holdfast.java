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
    node = new Node(system);
    operations = new Operations(node);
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
    return name -> new Session<>(node, definition, new SessionId(definition.name(), name));
  }

  public <I, O> Sessions<I, O> register(
      String name, Class<I> requestType, Class<O> replyType, Agent<I, O> agent) {
    return register(AgentDefinition.of(name, requestType, replyType, agent));
  }

  public JsonValues values() {
    return node.values();
  }

  public Operations operations() {
    return operations;
  }
}
