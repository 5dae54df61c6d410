package dev.holdfast.persistence.internal.plugin;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.WeakHashMap;
import org.apache.pekko.actor.ActorCell;
import org.apache.pekko.actor.ActorContext;
import org.apache.pekko.actor.ActorRef;
import org.apache.pekko.actor.UnhandledMessage;
import scala.runtime.BoxedUnit;

/**
 * Gives a replica back the events that it dropped. Pekko 1.7 leaves a replicated event unhandled if
 * it arrives while a snapshot is being stored, and takes the next one as if none were missing. A
 * quick journal makes that likely: with a slow one, it arrives during the write before, and is
 * stashed.
 */
final class DroppedEvents {
  private final Map<ActorRef, List<Object>> whileSaving = new HashMap<>();

  /** An event can come back several times, and keeps its place. */
  private final Map<Object, Long> order = new WeakHashMap<>();

  private long drops;

  /** A function and no actor, since it must run before the replica takes its next message. */
  DroppedEvents(ActorContext context) {
    context
        .system()
        .eventStream()
        .subscribe(
            ((ActorCell) context)
                .addFunctionRef(
                    (sender, message) -> {
                      if (message instanceof UnhandledMessage unhandled
                          && unhandled
                              .message()
                              .getClass()
                              .getName()
                              .endsWith(".InternalProtocol$ReplicatedEventEnvelope")) {
                        dropped(unhandled.recipient(), unhandled.message());
                      }
                      return BoxedUnit.UNIT;
                    },
                    "dropped-events"),
            UnhandledMessage.class);
  }

  synchronized void saving(ActorRef actor) {
    whileSaving.putIfAbsent(actor, new ArrayList<>(0));
  }

  /**
   * The events go first. The actor drops them once more, and so puts them behind the answer itself,
   * before it can acknowledge anything.
   */
  synchronized void saved(ActorRef actor, Runnable answer) {
    List<Object> events = Objects.requireNonNullElseGet(whileSaving.remove(actor), ArrayList::new);
    events.sort(Comparator.comparingLong(event -> order.getOrDefault(event, 0L)));
    events.forEach(event -> actor.tell(event, ActorRef.noSender()));
    answer.run();
  }

  private synchronized void dropped(ActorRef replica, Object event) {
    order.putIfAbsent(event, drops++);
    List<Object> held = whileSaving.get(replica);
    if (held == null) {
      replica.tell(event, ActorRef.noSender());
    } else {
      held.add(event);
    }
  }
}
