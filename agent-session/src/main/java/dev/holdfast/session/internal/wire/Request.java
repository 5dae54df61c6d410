package dev.holdfast.session.internal.wire;

import org.apache.pekko.actor.typed.ActorRef;

/** A command, and where its answer goes. Sending it again keeps the id. */
public record Request(Caller caller, Command command) implements Message {
  /** One call through one node's gateway. */
  public record Caller(ActorRef<Message> gateway, long id) {
    /** Safe from any thread. */
    public void answer(Answer answer) {
      if (gateway.path().address().hasLocalScope()) {
        gateway.tell(new Response(id, answer));
      } else {
        Fragment.split(
                this,
                answer instanceof Answer.StateIs state
                    ? Answer.StateCopy.of(state.values())
                    : answer)
            .forEach(gateway::tell);
      }
    }
  }
}
