package dev.holdfast.persistence.internal.lane;

import static java.util.Objects.requireNonNull;

import dev.holdfast.guard.seal.Link;
import dev.holdfast.persistence.DamagedStreamException;
import dev.holdfast.persistence.ErasedStreamException;
import dev.holdfast.persistence.StoreException;
import dev.holdfast.persistence.internal.lane.HeadCache.Known;
import dev.holdfast.persistence.internal.lane.RequestState.Stage;
import dev.holdfast.persistence.internal.ledger.GroupAppend;
import dev.holdfast.persistence.internal.ledger.Head;
import dev.holdfast.persistence.internal.sql.RefusedStatementException;
import dev.holdfast.persistence.internal.sql.RefusedStatementException.Reason;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.function.LongSupplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Does for a batch what the stages of its requests call for: one read of heads, then one commit. It
 * tells each request what came of that, and one's trouble never fails another.
 */
final class Round {
  private static final Logger LOG = LoggerFactory.getLogger(Round.class);

  private final LaneStore store;
  private final LongSupplier clock;

  Round(LaneStore store, LongSupplier clock) {
    this.store = store;
    this.clock = clock;
  }

  void run(List<Request> batch) {
    try {
      lookAtLocks(at(Stage.LOCKED, batch));
      readHeads(at(Stage.UNREAD, batch));
      commit(at(Stage.READY, batch));
    } catch (RuntimeException | Error e) {
      batch.stream()
          .filter(request -> !request.state.isSettled())
          .forEach(request -> tell(request, new RequestState.Trouble(e)));
      if (!(e instanceof StoreException)) {
        LOG.error("A round of {} requests failed", batch.size(), e);
      }
    }
  }

  private void lookAtLocks(List<Request> requests) {
    Set<String> locked = requests.isEmpty() ? Set.of() : store.locked(streams(requests));
    for (Request request : requests) {
      tell(
          request,
          locked.contains(request.streamId)
              ? new RequestState.FoundLocked(requireNonNull(request.state.trouble()))
              : new RequestState.FoundFree());
    }
  }

  private void readHeads(List<Request> requests) {
    if (requests.isEmpty()) {
      return;
    }
    Function<String, Head> heads = store.heads(streams(requests));
    for (Request request : requests) {
      try {
        Head stored = heads.apply(request.streamId);
        Known seen = request.state.known();
        if (seen != null && seen.head().last().joint(stored.last()) == Link.Joint.BROKEN) {
          store.refuseIfRolledBack(seen.head());
        }
        tell(request, new RequestState.HeadRead(stored));
      } catch (DamagedStreamException | ErasedStreamException e) {
        tell(request, new RequestState.Trouble(e));
      }
    }
  }

  private void commit(List<Request> requests) {
    if (requests.isEmpty()) {
      return;
    }
    List<GroupAppend.Append> appends = new ArrayList<>(requests.size());
    long sent = clock.getAsLong();
    for (Request request : requests) {
      GroupAppend.Append append =
          requireNonNull(request.write).sealAfter(request.state.head(), store.sealer());
      appends.add(append);
      request.apply(new RequestState.Sent(append.next()), sent);
    }
    try {
      Set<String> leftOut = store.commit(appends);
      long now = clock.getAsLong();
      for (Request request : requests) {
        request.apply(
            leftOut.contains(request.streamId)
                ? new RequestState.LeftOut()
                : new RequestState.Committed(),
            now);
      }
    } catch (RefusedStatementException e) {
      findCulprits(requests, e);
    }
  }

  /** Sets the streams aside that the database refuses, and commits the others. */
  private void findCulprits(List<Request> requests, RefusedStatementException refusal) {
    Set<String> locked =
        refusal.reason() == Reason.CONTENDED ? store.locked(streams(requests)) : Set.of();
    if (!locked.isEmpty()) {
      requests.stream()
          .filter(request -> locked.contains(request.streamId))
          .forEach(request -> tell(request, new RequestState.FoundLocked(refusal)));
      commit(at(Stage.READY, requests));
    } else if (requests.size() > 1) {
      commit(requests.subList(0, requests.size() / 2));
      commit(requests.subList(requests.size() / 2, requests.size()));
    } else {
      if (refusal.reason() == Reason.DUPLICATE_KEY || refusal.reason() == Reason.UNREADABLE) {
        // A row lies past the head, or in a bad page.
        store.suspect(requests.get(0).streamId);
      }
      tell(requests.get(0), new RequestState.Trouble(refusal));
    }
  }

  private void tell(Request request, RequestState.Event event) {
    request.apply(event, clock.getAsLong());
  }

  private static List<Request> at(Stage stage, List<Request> requests) {
    List<Request> found = new ArrayList<>();
    for (Request request : requests) {
      if (request.state.stage() == stage) {
        found.add(request);
      }
    }
    return found;
  }

  private static List<String> streams(List<Request> requests) {
    return requests.stream().map(request -> request.streamId).toList();
  }
}
