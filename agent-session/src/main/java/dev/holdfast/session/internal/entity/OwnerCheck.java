package dev.holdfast.session.internal.entity;

import dev.holdfast.session.SessionId;
import dev.holdfast.session.internal.wire.Message;
import org.apache.pekko.actor.typed.ActorRef;

/**
 * Finds out, off the actor's thread and once at a time, whether the process that has a turn is
 * dead.
 */
final class OwnerCheck {
  /** {@code sequence} is the stored head, as read after the leases. */
  record Result(long owner, boolean dead, long sequence) implements Message {}

  private final Host host;
  private final SessionId id;
  private final ActorRef<Message> self;
  private boolean underWay;

  OwnerCheck(Host host, SessionId id, ActorRef<Message> self) {
    this.host = host;
    this.id = id;
    this.self = self;
  }

  void begin(long owner) {
    if (!underWay) {
      underWay = true;
      var unused =
          host.owners()
              .live()
              .thenCompose(
                  live ->
                      host.plugin()
                          .confirmHead(id.streamId())
                          .thenApply(
                              sequence ->
                                  new Result(
                                      owner,
                                      live.isPresent() && !live.get().contains(owner),
                                      sequence)))
              .whenComplete(
                  (result, failure) ->
                      self.tell(failure == null ? result : new LiveSession.Trouble(failure)));
    }
  }

  void ended() {
    underWay = false;
  }
}
