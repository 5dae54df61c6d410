package dev.holdfast.persistence.internal.query;

import com.typesafe.config.Config;
import dev.holdfast.persistence.internal.engine.Engines;
import dev.holdfast.persistence.internal.ledger.EventRow;
import dev.holdfast.persistence.internal.ledger.EventTable;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.apache.pekko.NotUsed;
import org.apache.pekko.actor.ExtendedActorSystem;
import org.apache.pekko.persistence.Persistence;
import org.apache.pekko.persistence.PersistentRepr;
import org.apache.pekko.persistence.jdbc.query.scaladsl.JdbcReadJournal;
import org.apache.pekko.persistence.journal.EventAdapters;
import org.apache.pekko.persistence.query.EventEnvelope;
import org.apache.pekko.persistence.query.Offset;
import org.apache.pekko.stream.javadsl.Source;
import scala.jdk.javaapi.CollectionConverters;
import scala.jdk.javaapi.DurationConverters;

/**
 * The stock read journal with tag queries of its own. The stock ones wait ten seconds for a gap in
 * the orderings and then pass it, which loses the events of a slower commit.
 */
@SuppressWarnings(
    "serial") // Pekko's function types are Serializable, but these lambdas stay local.
final class SettledReadJournal extends JdbcReadJournal {
  private final Pages pages;
  private final SettledOrdering settled = new SettledOrdering();
  private final EventAdapters adapters;

  SettledReadJournal(Config config, String path, ExtendedActorSystem system) {
    super(config, path, system);
    this.pages = new Pages(Engines.of(system));
    this.adapters = Persistence.get(system).adaptersFor(config.getString("write-plugin"), config);
  }

  @Override
  public org.apache.pekko.stream.scaladsl.Source<EventEnvelope, NotUsed> eventsByTag(
      String tag, long offset) {
    return byTag(tag, offset, Long.MAX_VALUE).asScala();
  }

  @Override
  public org.apache.pekko.stream.scaladsl.Source<EventEnvelope, NotUsed> currentEventsByTag(
      String tag, long offset) {
    return Source.lazyCompletionStage(() ->
            pages.query(engine -> engine.store().ledger().database().read(EventTable::maxOrdering)))
        .flatMapConcat(last -> byTag(tag, offset, last))
        .asScala();
  }

  private Source<EventEnvelope, NotUsed> byTag(String tag, long offset, long last) {
    Duration refresh = DurationConverters.toJava(readJournalConfig().refreshInterval());
    return pages.<Long, EventEnvelope>from(
        offset,
        (engine, after) -> {
          long upTo =
              Math.min(
                  last,
                  settled.advance(
                      engine.store().ledger().database(), last == Long.MAX_VALUE ? 0 : last));
          List<EventRow> rows =
              new TagQuery(engine.store().inspector())
                  .page(tag, after, upTo, readJournalConfig().maxBufferSize());
          if (rows.isEmpty()) {
            return new Pages.Page<>(
                List.of(), upTo == last ? null : Math.max(after, upTo), refresh);
          }
          return new Pages.Page<>(
              rows.stream()
                  .flatMap(row -> envelopes(engine.codec().toRepr(row), row.ordering()))
                  .toList(),
              rows.getLast().ordering());
        });
  }

  private Stream<EventEnvelope> envelopes(PersistentRepr repr, long ordering) {
    return CollectionConverters.asJava(
            adapters
                .get(repr.payload().getClass())
                .fromJournal(repr.payload(), repr.manifest())
                .events())
        .stream()
        .map(event ->
            new EventEnvelope(
                Offset.sequence(ordering),
                repr.persistenceId(),
                repr.sequenceNr(),
                event,
                repr.timestamp(),
                repr.metadata()));
  }
}
