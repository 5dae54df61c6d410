package dev.holdfast.persistence.internal.lane;

import dev.holdfast.guard.seal.Sealer;
import dev.holdfast.persistence.internal.ledger.GroupAppend;
import dev.holdfast.persistence.internal.ledger.Head;
import java.util.List;
import java.util.Set;
import java.util.function.Function;

/** All that a lane asks of the database. Calls block, and throw {@link StoreException}. */
interface LaneStore {
  Sealer sealer();

  /** Reads several heads at once. The function throws for a stream that is damaged or erased. */
  Function<String, Head> heads(List<String> streamIds);

  /** Gives the streams that it left out. */
  Set<String> commit(List<GroupAppend.Append> appends);

  /** Those of the streams whose head another connection has locked. */
  Set<String> locked(List<String> streamIds);

  /** For a stream that no longer leads to {@code seen}. Throws unless an operator accepted that. */
  void refuseIfRolledBack(Head seen);

  /** Has a stream audited, and quarantined if it is damaged. */
  void suspect(String streamId);
}
