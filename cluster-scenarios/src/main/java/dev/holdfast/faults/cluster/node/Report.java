package dev.holdfast.faults.cluster.node;

import com.fasterxml.jackson.annotation.JsonTypeInfo;
import dev.holdfast.faults.cluster.history.Redelivery;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A line from a node to the run. */
@JsonTypeInfo(use = JsonTypeInfo.Id.SIMPLE_NAME, property = "type")
public sealed interface Report {
  /** The outcome of an ask, a read or a resolution. */
  record Reply(long id, long turn, List<String> begun, List<String> ended, @Nullable String failure)
      implements Report {
    static Reply of(long id, long turn) {
      return new Reply(id, turn, List.of(), List.of(), null);
    }

    static Reply failed(long id, String failure) {
      return new Reply(id, 0, List.of(), List.of(), failure);
    }
  }

  /** An effect. Its tool waits for the ticket. */
  record Deliver(long id, String session, String requestId, Redelivery policy, String key)
      implements Report {}

  record LookUp(long id, String key) implements Report {}

  /** A thread is held. {@code session} is empty unless it is that of an effect. */
  record Held(Moment moment, String session) implements Report {}

  /** The member on this port is now {@code Up}, {@code Unreachable}, {@code Removed} and so on. */
  record Member(int port, String status) implements Report {}

  /** An integrity event, in words. */
  record Integrity(String text) implements Report {}
}
