package dev.holdfast.persistence.internal.lane;

import dev.holdfast.guard.seal.Sealer;
import dev.holdfast.persistence.DamagedStreamException;
import dev.holdfast.persistence.StreamStatus;
import dev.holdfast.persistence.internal.ledger.GroupAppend;
import dev.holdfast.persistence.internal.ledger.Head;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;

/**
 * Heads and events in memory, under the rule of the real append: a head moves only from the seal
 * that its writer saw.
 */
public class MemoryDatabase implements LaneStore {
  private final Sealer sealer = Sealer.plain();
  private final Map<String, Head> heads = new HashMap<>();
  private final Map<String, List<byte[]>> payloads = new HashMap<>();

  public Head head(String streamId) {
    return heads.getOrDefault(streamId, Head.unborn(streamId));
  }

  public List<byte[]> payloads(String streamId) {
    return payloads.computeIfAbsent(streamId, id -> new ArrayList<>());
  }

  public void setStatus(String streamId, long sequence, StreamStatus status) {
    Head head = head(streamId);
    if (head.sequence() == sequence) {
      heads.put(streamId, head.endingAt(head.last(), head.timestamp(), status, sealer));
    }
  }

  protected boolean accepts(GroupAppend.Append append) {
    return Arrays.equals(head(append.next().streamId()).seal(), append.expected().seal());
  }

  protected void store(GroupAppend.Append append) {
    heads.put(append.next().streamId(), append.next());
    append.events().forEach(row -> payloads(row.streamId()).add(row.event().bytes()));
  }

  @Override
  public Set<String> commit(List<GroupAppend.Append> appends) {
    Set<String> leftOut = new HashSet<>();
    for (GroupAppend.Append append : appends) {
      if (accepts(append)) {
        store(append);
      } else {
        leftOut.add(append.next().streamId());
      }
    }
    return leftOut;
  }

  @Override
  public Sealer sealer() {
    return sealer;
  }

  @Override
  public Function<String, Head> heads(List<String> streamIds) {
    return this::head;
  }

  @Override
  public Set<String> locked(List<String> streamIds) {
    return Set.of();
  }

  @Override
  public void refuseIfRolledBack(Head seen) {
    throw new DamagedStreamException(
        seen.streamId(), "it no longer leads to event " + seen.sequence());
  }

  @Override
  public void suspect(String streamId) {
    throw new AssertionError("This database refuses no statement");
  }
}
