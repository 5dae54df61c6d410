package dev.holdfast.faults.cluster.node;

import com.fasterxml.jackson.annotation.JsonTypeInfo;
import dev.holdfast.faults.cluster.history.Redelivery;
import org.jspecify.annotations.Nullable;

/** A line from the run to a node. */
@JsonTypeInfo(use = JsonTypeInfo.Id.SIMPLE_NAME, property = "type")
public sealed interface Order {
  /** The first line. It holds passwords, which a command line would show to everyone. */
  record Start(String config) implements Order {}

  /** With {@code submit}, the answer comes as soon as the turn has durably begun. */
  record Ask(long id, String session, String requestId, Redelivery policy, boolean submit)
      implements Order {}

  record Read(long id, String session) implements Order {}

  /** An operator lets a parked effect be sent again. */
  record Resolve(long id, String session, String callId) implements Order {}

  /** The receiver's answer to a delivery or a lookup; null if a lookup found nothing. */
  record Ticket(long id, @Nullable Long ticket) implements Order {}

  /** Hold the next thread that reaches this moment. */
  record Arm(Moment moment) implements Order {}

  /** Let it go on, and hold no other. */
  record Release(Moment moment) implements Order {}

  /** An operator downs the member on this port. */
  record Down(int port) implements Order {}
}
