package dev.holdfast.persistence.metrics;

import java.util.UUID;
import java.util.function.Consumer;
import org.apache.pekko.actor.AbstractActor;
import org.apache.pekko.actor.ExtendedActorSystem;
import org.apache.pekko.actor.Props;

/** Hands events of one type from the event stream to a meter, off their publisher's thread. */
@SuppressWarnings(
    "serial") // Pekko's function types are Serializable, but these lambdas stay local.
public final class EventFeed {
  private EventFeed() {}

  public static <T> void subscribe(ExtendedActorSystem system, Class<T> type, Consumer<T> meter) {
    Props listener =
        Props.create(
            AbstractActor.class,
            () ->
                new AbstractActor() {
                  @Override
                  public Receive createReceive() {
                    return receiveBuilder().match(type, meter::accept).build();
                  }
                });
    system
        .getEventStream()
        .subscribe(system.systemActorOf(listener, "holdfast-metrics-" + UUID.randomUUID()), type);
  }
}
