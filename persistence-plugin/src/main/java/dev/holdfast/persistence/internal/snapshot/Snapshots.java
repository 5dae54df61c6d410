package dev.holdfast.persistence.internal.snapshot;

import static java.util.Objects.requireNonNull;

import dev.holdfast.persistence.ErasedStreamException;
import dev.holdfast.persistence.LoadedSnapshot;
import dev.holdfast.persistence.SnapshotDelta;
import dev.holdfast.persistence.SnapshotInfo;
import dev.holdfast.persistence.StoreException;
import dev.holdfast.persistence.internal.audit.Inspector;
import dev.holdfast.persistence.internal.chain.SnapshotChains;
import dev.holdfast.persistence.internal.chain.SnapshotTie;
import dev.holdfast.persistence.internal.ledger.Head;
import dev.holdfast.persistence.internal.ledger.HeadTable;
import dev.holdfast.persistence.internal.ledger.Ledger;
import dev.holdfast.persistence.internal.ledger.SnapshotRow;
import dev.holdfast.persistence.internal.ledger.SnapshotTable;
import dev.holdfast.persistence.internal.sql.Sql;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Saves snapshots, and loads the newest one that is intact. */
public final class Snapshots {
  private final Ledger ledger;
  private final Inspector inspector;

  public Snapshots(Ledger ledger, Inspector inspector) {
    this.ledger = ledger;
    this.inspector = inspector;
  }

  /** Seals and stores {@code row}, in place of any at its sequence number. */
  public void save(SnapshotRow row) {
    String streamId = row.streamId();
    Head head = inspector.usableHead(streamId);
    SnapshotRow sealed =
        row.sealedAt(
            ledger.database().read(sql -> SnapshotTie.at(sql, head, row.sequence())),
            ledger.sealer());
    ledger
        .database()
        .change(sql -> {
          // Under the head's lock, so that neither an erase nor a delete of the parent can slip
          // between.
          if (HeadTable.lock(sql, streamId).filter(Head::erased).isPresent()) {
            throw new ErasedStreamException(streamId);
          }
          Long parent = row.parent();
          if (parent != null
              && (parent >= row.sequence() || !SnapshotTable.exists(sql, streamId, parent))) {
            throw new StoreException(
                "Stream "
                    + streamId
                    + " has no snapshot "
                    + parent
                    + " for delta "
                    + row.sequence()
                    + " to build on. Save a base.");
          }
          SnapshotTable.put(sql, sealed);
        });
  }

  /**
   * The newest wanted state that can be had. Damage on the way is reported, and halts the stream
   * only if the events that the lost snapshot stood for are gone.
   *
   * @param decoder makes a state or a {@link SnapshotDelta} of a verified row; the last call is for
   *     the row that is returned
   */
  public Optional<LoadedSnapshot> load(
      String streamId, Predicate<SnapshotInfo> wanted, Function<SnapshotRow, Object> decoder) {
    Search search = new Search(inspector.usableHead(streamId), decoder);
    Optional<LoadedSnapshot> loaded = ledger.database().read(sql -> search.run(sql, wanted));
    search.unreadable.forEach((row, cause) -> inspector.reportUnreadable(row, cause));
    if (search.suspicious || (search.altered != null && search.head.deletedTo() > 0)) {
      inspector.refuseIfDamaged(streamId, null);
    } else if (search.altered != null) {
      inspector.reportReplaceable(search.altered);
    }
    long reached = loaded.map(snapshot -> snapshot.info().sequence()).orElse(0L);
    if (reached < search.head.deletedTo() && !search.bad.isEmpty()) {
      throw new StoreException(
          "Stream "
              + streamId
              + " cannot recover: snapshots "
              + search.bad
              + " cannot be loaded, and events up to "
              + search.head.deletedTo()
              + " are deleted",
          search.unreadable.values().stream().findFirst().orElse(null));
    }
    return loaded;
  }

  /** One walk back through a stream's snapshots. */
  private final class Search {
    final Head head;
    final Function<SnapshotRow, Object> decoder;
    final Set<Long> bad = new TreeSet<>();
    final Map<SnapshotRow, Exception> unreadable = new LinkedHashMap<>();
    @Nullable SnapshotRow altered;

    /** Something other than a broken seal is wrong, which only an audit can explain. */
    boolean suspicious;

    Search(Head head, Function<SnapshotRow, Object> decoder) {
      this.head = head;
      this.decoder = decoder;
    }

    Optional<LoadedSnapshot> run(Sql sql, Predicate<SnapshotInfo> wanted) {
      SnapshotChains chains = SnapshotChains.of(SnapshotTable.index(sql, head.streamId()));
      suspicious = !chains.isComplete(head);
      Optional<LoadedSnapshot> loaded = Optional.empty();
      for (Optional<Long> next = chains.newest(wanted, bad);
          next.isPresent() && loaded.isEmpty();
          next = chains.newest(wanted, bad)) {
        loaded = fold(sql, chains.chain(next.get()));
      }
      // The index is unverified, so a flip in it may have hidden the snapshot that recovery needs.
      suspicious |=
          head.needsSnapshot()
              && loaded
                  .filter(snapshot -> snapshot.info().sequence() >= head.deletedTo())
                  .isEmpty();
      return loaded;
    }

    /** Empty if a link of the chain is bad, which it then adds to {@link #bad}. */
    private Optional<LoadedSnapshot> fold(Sql sql, List<Long> chain) {
      List<SnapshotRow> rows = SnapshotTable.find(sql, head.streamId(), chain);
      for (int i = 0; i < chain.size(); i++) {
        SnapshotRow row = i < rows.size() ? rows.get(i) : null;
        if (row != null && !ledger.verifies(row)) {
          altered = row;
          bad.add(chain.get(i));
          return Optional.empty();
        }
        boolean intact =
            row != null
                && row.sequence() == chain.get(i)
                && Objects.equals(row.parent(), i == 0 ? null : chain.get(i - 1))
                && (i < chain.size() - 1 || SnapshotTie.holds(sql, head, row));
        if (!intact) {
          suspicious = true;
          bad.add(chain.get(i));
          return Optional.empty();
        }
      }
      Object state = null;
      for (SnapshotRow row : rows) {
        try {
          Object decoded = decoder.apply(row);
          state = state == null ? decoded : ((SnapshotDelta) decoded).applyTo(state);
        } catch (StoreException keyOrDatabase) {
          throw keyOrDatabase;
        } catch (Exception e) {
          unreadable.put(row, e);
          bad.add(row.sequence());
          return Optional.empty();
        }
      }
      long baseBytes = rows.get(0).state().size();
      long allBytes = rows.stream().mapToLong(row -> row.state().size()).sum();
      return Optional.of(
          new LoadedSnapshot(
              rows.getLast().info(), requireNonNull(state), baseBytes, allBytes - baseBytes));
    }
  }
}
