package dev.holdfast.persistence.internal.query;

import dev.holdfast.persistence.internal.cipher.RecordCipher;
import dev.holdfast.persistence.internal.engine.Engines;
import dev.holdfast.persistence.internal.engine.ScalaFutures;
import dev.holdfast.persistence.internal.ledger.EventRow;
import dev.holdfast.persistence.internal.ledger.EventTable;
import dev.holdfast.persistence.internal.ledger.Head;
import dev.holdfast.persistence.internal.ledger.HeadTable;
import dev.holdfast.persistence.internal.query.Pages.Page;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.pekko.NotUsed;
import org.apache.pekko.actor.Scheduler;
import org.apache.pekko.persistence.PersistentRepr;
import org.apache.pekko.persistence.jdbc.config.ReadJournalConfig;
import org.apache.pekko.persistence.jdbc.query.dao.ReadJournalDao;
import org.apache.pekko.serialization.Serialization;
import org.apache.pekko.stream.Materializer;
import org.apache.pekko.stream.scaladsl.Source;
import org.jspecify.annotations.Nullable;
import scala.Option;
import scala.Tuple2;
import scala.Tuple3;
import scala.concurrent.ExecutionContext;
import scala.concurrent.Future;
import scala.concurrent.duration.FiniteDuration;
import scala.jdk.javaapi.CollectionConverters;
import scala.jdk.javaapi.DurationConverters;
import scala.util.Success;
import scala.util.Try;
import slick.jdbc.JdbcBackend;
import slick.jdbc.JdbcProfile;

/**
 * Gives the stock read journal only verified events. A query that meets damage fails, and skips
 * nothing.
 */
@SuppressWarnings(
    "serial") // Pekko's function types are Serializable, but these lambdas stay local.
public final class VerifyingReadJournalDao implements ReadJournalDao {
  private static final int PAGE = 500;

  private final Pages pages;

  /** The read journal calls this by reflection. Its Slick database is never connected. */
  @SuppressWarnings("UnusedVariable")
  public VerifyingReadJournalDao(
      JdbcBackend.JdbcDatabaseDef database,
      JdbcProfile profile,
      ReadJournalConfig config,
      Serialization serialization,
      ExecutionContext context,
      Materializer materializer) {
    pages = new Pages(Engines.of(serialization.system()));
  }

  @Override
  public Source<String, NotUsed> allPersistenceIdsSource(long max) {
    return pages
        .<String, String>from(
            "",
            (engine, after) -> {
              List<HeadTable.Entry> page =
                  engine.store().ledger().database().read(sql -> HeadTable.page(sql, after, PAGE));
              List<String> ids =
                  page.stream()
                      .flatMap(
                          entry -> engine.store().inspector().provenHead(entry.head()).stream())
                      .filter(head ->
                          !head.erased() && !head.streamId().equals(RecordCipher.KEY_STREAM))
                      .map(head -> head.streamId())
                      .toList();
              return new Page<>(
                  ids, page.size() < PAGE ? null : page.get(PAGE - 1).head().streamId());
            })
        .take(max)
        .asScala();
  }

  @Override
  public Source<
          Try<Tuple3<PersistentRepr, scala.collection.immutable.Set<String>, Object>>, NotUsed>
      eventsByTag(String tag, long offset, long maxOffset, long max) {
    return pages
        .<Long, Try<Tuple3<PersistentRepr, scala.collection.immutable.Set<String>, Object>>>from(
            offset,
            (engine, after) -> {
              List<EventRow> rows =
                  new TagQuery(engine.store().inspector()).page(tag, after, maxOffset, max);
              List<Try<Tuple3<PersistentRepr, scala.collection.immutable.Set<String>, Object>>>
                  events = new ArrayList<>();
              rows.forEach(row ->
                  events.add(
                      new Success<>(
                          new Tuple3<>(
                              engine.codec().toRepr(row),
                              CollectionConverters.asScala(row.tagSet()).toSet(),
                              row.ordering()))));
              return new Page<>(
                  events, rows.isEmpty() || rows.size() >= max ? null : rows.getLast().ordering());
            })
        .take(max)
        .asScala();
  }

  @Override
  public Source<Try<Tuple2<PersistentRepr, Object>>, NotUsed> messages(
      String streamId, long from, long to, long max) {
    return byId(streamId, from, to, PAGE, null).take(max).asScala();
  }

  @Override
  public Source<Try<Tuple2<PersistentRepr, Object>>, NotUsed> messagesWithBatch(
      String streamId,
      long from,
      long to,
      int batchSize,
      Option<Tuple2<FiniteDuration, Scheduler>> refresh) {
    return byId(
            streamId,
            from,
            to,
            batchSize,
            refresh.isEmpty() ? null : DurationConverters.toJava(refresh.get()._1()))
        .asScala();
  }

  private org.apache.pekko.stream.javadsl.Source<Try<Tuple2<PersistentRepr, Object>>, NotUsed> byId(
      String streamId, long from, long to, int batchSize, @Nullable Duration refresh) {
    return pages.from(
        from,
        (engine, next) -> {
          Head head = engine.store().inspector().usableHead(streamId);
          List<Try<Tuple2<PersistentRepr, Object>>> events = new ArrayList<>();
          AtomicLong reached = new AtomicLong();
          engine
              .store()
              .eventReader()
              .read(
                  head,
                  next,
                  to,
                  batchSize,
                  row -> {
                    events.add(
                        new Success<>(new Tuple2<>(engine.codec().toRepr(row), row.ordering())));
                    reached.set(row.sequence());
                  });
          boolean caughtUp = events.size() < batchSize;
          long following = Math.max(next, (caughtUp ? head.sequence() : reached.get()) + 1);
          if (following > to || (caughtUp && refresh == null)) {
            return new Page<>(events, null);
          }
          return new Page<>(
              events, following, caughtUp && refresh != null ? refresh : Duration.ZERO);
        });
  }

  @Override
  public Source<Object, NotUsed> journalSequence(long offset, long limit) {
    return pages
        .<Long, Object>from(
            offset,
            (engine, after) ->
                new Page<>(
                    List.<Object>copyOf(
                        engine
                            .store()
                            .ledger()
                            .database()
                            .read(sql -> EventTable.orderings(sql, after, limit))),
                    null))
        .asScala();
  }

  @Override
  public Future<Option<Object>> lastPersistenceIdSequenceNumber(String streamId) {
    return ScalaFutures.of(
        pages.query(engine -> {
          long last = engine.store().inspector().usableHead(streamId).sequence();
          return last == 0 ? Option.empty() : Option.<Object>apply(last);
        }));
  }

  @Override
  public Future<Object> maxJournalSequence() {
    return ScalaFutures.of(
        pages.<Object>query(
            engine -> engine.store().ledger().database().read(EventTable::maxOrdering)));
  }
}
