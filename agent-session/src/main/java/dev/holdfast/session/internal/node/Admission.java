package dev.holdfast.session.internal.node;

import dev.holdfast.session.internal.session.LiveSession;
import dev.holdfast.session.internal.wire.Answer;
import dev.holdfast.session.internal.wire.Command;
import dev.holdfast.session.internal.wire.Fragment;
import dev.holdfast.session.internal.wire.Message;
import dev.holdfast.session.internal.wire.Reassembly;
import dev.holdfast.session.internal.wire.Request;
import org.apache.pekko.actor.typed.Behavior;
import org.apache.pekko.actor.typed.BehaviorInterceptor;
import org.apache.pekko.actor.typed.PostStop;
import org.apache.pekko.actor.typed.Signal;
import org.apache.pekko.actor.typed.TypedActorContext;
import org.apache.pekko.actor.typed.javadsl.Behaviors;
import org.jspecify.annotations.Nullable;

/**
 * Sees requests before the event-sourced behavior can stash them. So each is answered even if
 * recovery fails, and the stash, which drops what overflows it, stays small.
 */
final class Admission extends BehaviorInterceptor<Message, Message> {
  private final LiveSession session;
  private @Nullable Reassembly reassembly;

  Admission(LiveSession session) {
    super(Message.class);
    this.session = session;
  }

  @Override
  public Behavior<Message> aroundReceive(
      TypedActorContext<Message> context, Message message, ReceiveTarget<Message> target) {
    if (message instanceof Fragment fragment) {
      reassembly = reassembly == null ? new Reassembly() : reassembly;
      return reassembly
          .request(fragment)
          .map(request -> aroundReceive(context, request, target))
          .orElse(Behaviors.same());
    }
    if (message instanceof Request request) {
      if (request.command() instanceof Command.Evict) {
        // At once: a session that was not in memory would go on to recover its erased stream, and
        // log that as a failure.
        session.erased();
        request.caller().answer(new Answer.Done());
        return Behaviors.stopped();
      }
      if (!session.admit(request)) {
        return Behaviors.same();
      }
    }
    return target.apply(context, message);
  }

  @Override
  public Behavior<Message> aroundSignal(
      TypedActorContext<Message> context, Signal signal, SignalTarget<Message> target) {
    if (signal instanceof PostStop) {
      session.stopped();
    }
    return target.apply(context, signal);
  }
}
