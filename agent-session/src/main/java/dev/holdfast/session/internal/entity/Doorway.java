package dev.holdfast.session.internal.entity;

import dev.holdfast.session.SessionId;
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
final class Doorway extends BehaviorInterceptor<Message, Message> {
  private final SessionId id;
  private final Inbox inbox;
  private final int limit;
  private final Runnable onStop;
  private @Nullable Reassembly reassembly;

  Doorway(SessionId id, Inbox inbox, int limit, Runnable onStop) {
    super(Message.class);
    this.id = id;
    this.inbox = inbox;
    this.limit = limit;
    this.onStop = onStop;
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
        request.caller().answer(new Answer.Done());
        return Behaviors.stopped();
      }
      if (request.command() instanceof Command.Abandon) {
        inbox.forget(request.caller());
        return Behaviors.same();
      }
      if (!inbox.admit(request, limit)) {
        request
            .caller()
            .answer(
                !Command.isLoad(request.command())
                    ? new Answer.Retry("many actions are ahead of it")
                    : Answer.Refusal.of(
                        Answer.Refusal.Kind.OVERLOADED,
                        "Session "
                            + id
                            + " has "
                            + limit
                            + " callers waiting, the most that holdfast.sessions.max-queued-per-session allows"));
        return Behaviors.same();
      }
      if (!inbox.deliver(request.caller())) {
        return Behaviors.same();
      }
    }
    return target.apply(context, message);
  }

  @Override
  public Behavior<Message> aroundSignal(
      TypedActorContext<Message> context, Signal signal, SignalTarget<Message> target) {
    if (signal instanceof PostStop) {
      onStop.run();
    }
    return target.apply(context, signal);
  }
}
