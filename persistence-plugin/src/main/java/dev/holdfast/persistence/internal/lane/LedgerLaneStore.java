package dev.holdfast.persistence.internal.lane;

import dev.holdfast.guard.seal.Sealer;
import dev.holdfast.persistence.internal.audit.Inspector;
import dev.holdfast.persistence.internal.ledger.GroupAppend;
import dev.holdfast.persistence.internal.ledger.Head;
import dev.holdfast.persistence.internal.ledger.HeadTable;
import dev.holdfast.persistence.internal.repair.HeadAcceptance;
import dev.holdfast.persistence.internal.sql.Database;
import java.util.List;
import java.util.Set;
import java.util.function.Function;

/** A lane's way to the real tables. */
record LedgerLaneStore(Inspector inspector) implements LaneStore {
  @Override
  public Sealer sealer() {
    return inspector.ledger().sealer();
  }

  @Override
  public Function<String, Head> heads(List<String> streamIds) {
    return inspector.usableHeads(streamIds);
  }

  @Override
  public Set<String> commit(List<GroupAppend.Append> appends) {
    return GroupAppend.commit(inspector.ledger().database(), appends);
  }

  @Override
  public Set<String> locked(List<String> streamIds) {
    Database database = inspector.ledger().database();
    return database.dialect().isServer()
        ? database.writeAtOnce(sql -> HeadTable.locked(sql, streamIds))
        : Set.of();
  }

  @Override
  public void refuseIfRolledBack(Head seen) {
    if (!HeadAcceptance.supersedes(inspector.ledger(), seen)) {
      inspector.refuseIfDamaged(seen.streamId(), seen.last());
    }
  }

  @Override
  public void suspect(String streamId) {
    inspector.report(streamId, null);
  }
}
