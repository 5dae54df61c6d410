package dev.holdfast.persistence.internal.repair;

import dev.holdfast.persistence.StoreException;
import dev.holdfast.persistence.internal.ledger.Head;
import dev.holdfast.persistence.internal.ledger.HeadTable;
import dev.holdfast.persistence.internal.ledger.Ledger;
import dev.holdfast.persistence.internal.ledger.StoreTable;
import dev.holdfast.persistence.internal.sql.Sql;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Another copy of the store. Nothing from it is used unless it verifies. */
public record Source(String name, Supplier<Ledger> ledger) {
  private static final Logger LOG = LoggerFactory.getLogger(Source.class);

  public static Source of(String name, Ledger ledger) {
    return new Source(name, () -> ledger);
  }

  /** Empty also when the source cannot be reached: the repair is then tried again later. */
  <T> Optional<T> read(BiFunction<Sql, Ledger, Optional<T>> query) {
    try {
      Ledger copy = ledger.get();
      return copy.database().read(sql -> query.apply(sql, copy));
    } catch (StoreException e) {
      LOG.debug("Cannot read the {}: {}", name, e.getMessage());
      return Optional.empty();
    }
  }

  boolean isReachable() {
    return read((sql, copy) -> Optional.of(StoreTable.scrub(sql))).isPresent();
  }

  /** The source's head of a stream, if it verifies. */
  public Optional<Head> head(String streamId) {
    return read((sql, copy) -> HeadTable.find(sql, streamId).filter(copy::verifies));
  }
}
