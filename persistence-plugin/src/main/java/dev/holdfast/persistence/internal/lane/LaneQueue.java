package dev.holdfast.persistence.internal.lane;

import dev.holdfast.persistence.internal.lane.HeadCache.Known;
import dev.holdfast.persistence.internal.lane.RequestState.Stage;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Queue;
import java.util.stream.Stream;

/**
 * The requests that wait in a lane, and which of them go into the next round. A stream has one
 * request in play at a time. It has no thread, lock or clock of its own.
 */
final class LaneQueue {
  private static final int MAX_ROUND = 1024;
  private static final long MAX_ROUND_BYTES = 16 << 20;

  /** The requests of one round, of different streams. */
  record Batch(LaneQueue queue, List<Request> requests, long started) {}

  private final HeadCache heads;
  private final Map<String, Request> firstOfStream = new HashMap<>();
  private final Queue<Request> ready = new ArrayDeque<>();
  private final Queue<Request> paused = new ArrayDeque<>();
  private Pacing pacing;
  private int waiting;

  LaneQueue(HeadCache heads, int maxRounds) {
    this.heads = heads;
    this.pacing = Pacing.idle(maxRounds);
  }

  /** The requests that are in no round, and not settled. */
  int waiting() {
    return waiting;
  }

  boolean isEmpty() {
    return firstOfStream.isEmpty();
  }

  /** Those in a round too. */
  List<Request> unsettled() {
    return firstOfStream.values().stream()
        .flatMap(first -> Stream.iterate(first, Objects::nonNull, request -> request.follower))
        .toList();
  }

  void add(Request request) {
    waiting++;
    Request first = firstOfStream.putIfAbsent(request.streamId, request);
    if (first == null) {
      ready.add(request);
    } else {
      first.last.follower = request;
      first.last = request;
    }
  }

  /** When {@link #start} is next to be called, if nothing else happens. */
  long dueAt(long now) {
    while (!paused.isEmpty() && paused.element().state.notBefore() <= now) {
      ready.add(paused.remove());
    }
    return Math.min(
        pacing.dueAt(ready.size(), now),
        paused.isEmpty() ? Pacing.NEVER : paused.element().state.notBefore());
  }

  long endOfGathering(long now) {
    return pacing.phase(now) == Pacing.Phase.GATHERING ? pacing.gatherUntil() : Pacing.NEVER;
  }

  Batch start(long now) {
    List<Request> requests = new ArrayList<>(Math.min(MAX_ROUND, ready.size()));
    for (long bytes = 0;
        !ready.isEmpty() && requests.size() < MAX_ROUND && bytes < MAX_ROUND_BYTES; ) {
      Request request = ready.remove();
      if (request.state.stage() == Stage.QUEUED) {
        request.apply(new RequestState.Begun(heads.get(request.streamId)), now);
      }
      requests.add(request);
      bytes += request.write == null ? 0 : request.write.bytes();
    }
    waiting -= requests.size();
    pacing = pacing.started(now);
    return new Batch(this, requests, now);
  }

  /** Takes a round's requests back, and gives those that are to be answered. */
  List<Request> finish(Batch batch, long now) {
    List<Request> settled = new ArrayList<>(batch.requests.size());
    int writes = 0;
    for (Request request : batch.requests) {
      if (request.state.isSettled()) {
        writes += request.write == null ? 0 : 1;
        settle(request, settled, now);
      } else {
        (request.state.notBefore() > now ? paused : ready).add(request);
      }
    }
    waiting += batch.requests.size() - settled.size();
    pacing = pacing.finished(now - batch.started, writes, ready.size(), now);
    return settled;
  }

  private void settle(Request request, List<Request> settled, long now) {
    Known known = request.state.known();
    if (known == null) {
      heads.remove(request.streamId);
    } else {
      heads.put(known);
    }
    settled.add(request);
    Throwable trouble = request.state.trouble();
    Request next = request.follower;
    // They have waited through the same outage, and need not each find it out again.
    for (;
        next != null && trouble != null && RequestState.mayPass(trouble) && now >= next.deadline;
        next = next.follower) {
      next.apply(new RequestState.Trouble(trouble), now);
      settled.add(next);
    }
    if (next == null) {
      firstOfStream.remove(request.streamId);
    } else {
      next.last = request.last;
      firstOfStream.put(request.streamId, next);
      ready.add(next);
    }
  }
}
