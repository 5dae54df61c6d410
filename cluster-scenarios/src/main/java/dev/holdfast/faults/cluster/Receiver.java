package dev.holdfast.faults.cluster;

import dev.holdfast.faults.cluster.history.Observation.Delivered;
import dev.holdfast.faults.cluster.history.Observation.LookedUp;
import dev.holdfast.faults.cluster.history.Recorder;
import dev.holdfast.faults.cluster.node.Order;
import dev.holdfast.faults.cluster.node.Report;
import java.util.HashMap;
import java.util.Map;

/** The outside world that effects reach. It records every delivery, repeated or not. */
final class Receiver {
  private final Recorder recorder;
  private final Map<String, Long> firstTickets = new HashMap<>();
  private long tickets;

  Receiver(Recorder recorder) {
    this.recorder = recorder;
  }

  synchronized Order deliver(int node, Report.Deliver effect) {
    long ticket = ++tickets;
    firstTickets.putIfAbsent(effect.key(), ticket);
    recorder.add(
        new Delivered(
            recorder.now(),
            node,
            effect.session(),
            effect.requestId(),
            effect.policy(),
            effect.key(),
            ticket));
    return new Order.Ticket(effect.id(), ticket);
  }

  synchronized Order lookUp(Report.LookUp question) {
    Long ticket = firstTickets.get(question.key());
    recorder.add(new LookedUp(recorder.now(), question.key(), ticket != null));
    return new Order.Ticket(question.id(), ticket);
  }
}
