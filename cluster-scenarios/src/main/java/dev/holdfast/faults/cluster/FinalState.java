package dev.holdfast.faults.cluster;

import com.fasterxml.jackson.databind.JsonNode;
import dev.holdfast.faults.cluster.history.Observation.Receipted;
import dev.holdfast.faults.cluster.history.Observation.StoredSession;
import dev.holdfast.faults.cluster.history.Observation.StoredTurn;
import dev.holdfast.faults.cluster.history.Recorder;
import dev.holdfast.faults.cluster.node.ScenarioAgent;
import dev.holdfast.guard.receipt.Outcome;
import dev.holdfast.guard.receipt.Receipt;
import dev.holdfast.persistence.Store;
import dev.holdfast.persistence.StoredReceipt;
import dev.holdfast.session.SessionException;
import dev.holdfast.session.SessionId;
import dev.holdfast.session.SessionStatus;
import dev.holdfast.session.archive.Archive;
import dev.holdfast.session.archive.SessionSummary;
import dev.holdfast.session.archive.TimelineEntry;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Reads what a run left in the store. */
final class FinalState {
  private FinalState() {}

  static void record(Store store, Rows rows, Set<String> sessions, Recorder recorder) {
    Archive archive = new Archive(store);
    for (String session : sessions) {
      SessionId id = ScenarioAgent.id(session);
      // The audit lists nothing, so damage that nobody has found shows here as well.
      boolean whole = store.verify(id.streamId()).isEmpty();
      Optional<SessionSummary> summary = archive.find(id);
      List<StoredTurn> turns = new ArrayList<>();
      try {
        summary.ifPresent(
            found -> archive.timeline(id, 1, Long.MAX_VALUE, entry -> fold(turns, entry)));
      } catch (SessionException.Quarantined e) {
        whole = false;
      }
      recorder.add(
          new StoredSession(
              session,
              (whole
                      ? summary.map(SessionSummary::status).orElse(SessionStatus.IDLE)
                      : SessionStatus.QUARANTINED)
                  .label(),
              turns));
      for (StoredReceipt stored :
          store.receipts(id.streamId(), Long.MAX_VALUE, Integer.MAX_VALUE)) {
        Receipt receipt = stored.receipt();
        recorder.add(
            new Receipted(
                session,
                receipt.region().first(),
                receipt.region().last(),
                receipt.outcome() == Outcome.REPAIRED,
                receipt.summary() + " (" + receipt.source() + ")",
                rows.transactionOfReceipt(stored.id())));
      }
    }
  }

  private static void fold(List<StoredTurn> turns, TimelineEntry entry) {
    JsonNode content = entry.content();
    if (entry.type().equals("turn")) {
      turns.add(
          new StoredTurn(
              content.path("turn").asLong(),
              content.path("requestId").asText(),
              null,
              0,
              null,
              false));
      return;
    }
    StoredTurn turn = turns.remove(turns.size() - 1);
    boolean called = entry.type().equals("call");
    JsonNode result = content.path("result").path("value");
    turns.add(
        new StoredTurn(
            turn.number(),
            turn.requestId(),
            called ? content.path("key").asText() : turn.key(),
            turn.intents() + (called || entry.type().equals("resend") ? 1 : 0),
            entry.type().equals("result") && result.isNumber()
                ? Long.valueOf(result.asLong())
                : turn.ticket(),
            turn.ended() || (entry.type().equals("end") && result.isNumber())));
  }
}
