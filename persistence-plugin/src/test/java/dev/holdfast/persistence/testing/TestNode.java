package dev.holdfast.persistence.testing;

import static org.assertj.core.api.Assertions.assertThat;

import com.typesafe.config.Config;
import com.typesafe.config.ConfigFactory;
import dev.holdfast.persistence.HoldfastPlugin;
import dev.holdfast.persistence.Store;
import dev.holdfast.persistence.StoreSetup;
import dev.holdfast.persistence.VerifyReport;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.LongStream;
import org.apache.pekko.actor.AbstractActor;
import org.apache.pekko.actor.ActorRef;
import org.apache.pekko.actor.ActorSystem;
import org.apache.pekko.actor.BootstrapSetup;
import org.apache.pekko.actor.Props;
import org.apache.pekko.actor.setup.ActorSystemSetup;
import org.apache.pekko.pattern.Patterns;
import org.apache.pekko.persistence.AtomicWrite;
import org.apache.pekko.persistence.DeleteMessagesFailure;
import org.apache.pekko.persistence.DeleteSnapshotFailure;
import org.apache.pekko.persistence.DeleteSnapshotsFailure;
import org.apache.pekko.persistence.JournalProtocol;
import org.apache.pekko.persistence.Persistence;
import org.apache.pekko.persistence.PersistentEnvelope;
import org.apache.pekko.persistence.PersistentRepr;
import org.apache.pekko.persistence.SaveSnapshotFailure;
import org.apache.pekko.persistence.SelectedSnapshot;
import org.apache.pekko.persistence.SnapshotMetadata;
import org.apache.pekko.persistence.SnapshotProtocol;
import org.apache.pekko.persistence.SnapshotSelectionCriteria;
import scala.jdk.javaapi.CollectionConverters;
import scala.jdk.javaapi.OptionConverters;

/**
 * An actor system, and a client that speaks to its plugins as a persistent actor does. A failure
 * that a plugin answers with is the cause of a {@link CompletionException}.
 */
@SuppressWarnings(
    "serial") // Pekko's function types are Serializable, but these lambdas stay local.
public final class TestNode implements AutoCloseable {
  private static final Duration TIME_LIMIT = Duration.ofSeconds(60);
  private static final Config DEFAULTS =
      ConfigFactory.parseString(
          """
          pekko.loglevel = ERROR
          pekko.actor.allow-java-serialization = on
          holdfast.repair.enabled = off
          """);

  private final ActorSystem system;
  private final ActorRef journal;
  private final ActorRef snapshots;

  /** Events, and the highest sequence number that the journal reported. */
  public record Replayed(List<PersistentRepr> events, long highest) {
    public List<Object> payloads() {
      return events.stream().map(PersistentRepr::payload).toList();
    }

    public List<Long> numbers() {
      return events.stream().map(PersistentRepr::sequenceNr).toList();
    }
  }

  /** Repair is off unless {@code config} turns it on, so that damage stays to be seen. */
  public TestNode(Config config, StoreSetup... setups) {
    Config whole = ConfigFactory.load(config.withFallback(DEFAULTS));
    system =
        ActorSystem.create(
            "test", ActorSystemSetup.create(setups).and(BootstrapSetup.create(whole)));
    Persistence persistence = Persistence.get(system);
    journal = persistence.journalFor("", ConfigFactory.empty());
    snapshots = persistence.snapshotStoreFor("", ConfigFactory.empty());
  }

  public static TestNode on(TestDatabase database, String... settings) {
    return new TestNode(
        ConfigFactory.parseString(String.join("\n", settings)).withFallback(database.config()));
  }

  public ActorSystem system() {
    return system;
  }

  public Store store() {
    return HoldfastPlugin.get(system).store();
  }

  public static PersistentRepr event(String id, long sequence, Object payload) {
    return PersistentRepr.apply(payload, sequence, id, "", false, ActorRef.noSender(), "writer");
  }

  /** Events {@code first} to {@code last}, whose payloads are "e1", "e2" and so on. */
  public static List<PersistentRepr> events(String id, long first, long last) {
    return LongStream.rangeClosed(first, last).mapToObj(n -> event(id, n, "e" + n)).toList();
  }

  /** Stores {@link #events} as one atomic write. */
  public void write(String id, long first, long last) {
    assertThat(write(List.of(events(id, first, last))).join()).isEmpty();
  }

  public void write(PersistentRepr... events) {
    assertThat(write(List.of(List.of(events))).join()).isEmpty();
  }

  /** Sends atomic writes together, and gives the cause for each number that was rejected. */
  public CompletableFuture<Map<Long, Throwable>> write(List<List<PersistentRepr>> writes) {
    List<PersistentEnvelope> envelopes =
        writes.stream()
            .<PersistentEnvelope>map(
                write -> new AtomicWrite(CollectionConverters.asScala(write).toList()))
            .toList();
    int expected = 1 + writes.stream().mapToInt(List::size).sum();
    return converse(
            self ->
                new JournalProtocol.WriteMessages(
                    CollectionConverters.asScala(envelopes).toList(), self, 1),
            heard -> heard.size() == expected)
        .thenApply(heard -> {
          Map<Long, Throwable> rejected = new TreeMap<>();
          for (Object answer : heard) {
            if (unlessFailure(answer) instanceof JournalProtocol.WriteMessageRejected rejection) {
              rejected.put(rejection.message().sequenceNr(), rejection.cause());
            }
          }
          return rejected;
        });
  }

  public Replayed replay(String id) {
    return replay(id, 1, Long.MAX_VALUE, Long.MAX_VALUE);
  }

  public Replayed replay(String id, long from, long to, long max) {
    List<Object> heard =
        converse(
                self -> new JournalProtocol.ReplayMessages(from, to, max, id, self),
                so -> !(so.getLast() instanceof JournalProtocol.ReplayedMessage))
            .join();
    long highest =
        ((JournalProtocol.RecoverySuccess) unlessFailure(heard.remove(heard.size() - 1)))
            .highestSequenceNr();
    return new Replayed(
        heard.stream().map(one -> ((JournalProtocol.ReplayedMessage) one).persistent()).toList(),
        highest);
  }

  public void delete(String id, long to) {
    unlessFailure(
        converse(self -> new JournalProtocol.DeleteMessagesTo(id, to, self), heard -> true)
            .join()
            .get(0));
  }

  /** Returns the metadata with the time that the snapshot was given. */
  public SnapshotMetadata save(SnapshotMetadata metadata, Object state) {
    return ((org.apache.pekko.persistence.SaveSnapshotSuccess)
            ask(new SnapshotProtocol.SaveSnapshot(metadata, state)))
        .metadata();
  }

  public SnapshotMetadata save(String id, long sequence, Object state) {
    return save(new SnapshotMetadata(id, sequence, 0L), state);
  }

  public Optional<SelectedSnapshot> load(String id, SnapshotSelectionCriteria criteria, long upTo) {
    return OptionConverters.toJava(
        ((SnapshotProtocol.LoadSnapshotResult)
                ask(new SnapshotProtocol.LoadSnapshot(id, criteria, upTo)))
            .snapshot());
  }

  /** The newest state. */
  public Optional<Object> load(String id) {
    return load(id, SnapshotSelectionCriteria.latest(), Long.MAX_VALUE)
        .map(SelectedSnapshot::snapshot);
  }

  public void deleteSnapshot(SnapshotMetadata metadata) {
    ask(new SnapshotProtocol.DeleteSnapshot(metadata));
  }

  public void deleteSnapshots(String id, SnapshotSelectionCriteria criteria) {
    ask(new SnapshotProtocol.DeleteSnapshots(id, criteria));
  }

  /** Fails unless an audit of the whole store finds nothing. */
  public VerifyReport assertVerifies() {
    VerifyReport report = store().verify(checked -> {});
    assertThat(report.damage()).isEmpty();
    return report;
  }

  private Object ask(Object request) {
    return unlessFailure(Patterns.ask(snapshots, request, TIME_LIMIT).toCompletableFuture().join());
  }

  private CompletableFuture<List<Object>> converse(
      Function<ActorRef, Object> request, Predicate<List<Object>> complete) {
    CompletableFuture<List<Object>> result = new CompletableFuture<>();
    ActorRef listener =
        system.actorOf(
            Props.create(
                AbstractActor.class,
                () ->
                    new AbstractActor() {
                      private final List<Object> heard = new ArrayList<>();

                      @Override
                      public Receive createReceive() {
                        return receiveBuilder()
                            .matchAny(message -> {
                              heard.add(message);
                              if (complete.test(heard)) {
                                getContext().stop(getSelf());
                                result.complete(heard);
                              }
                            })
                            .build();
                      }
                    }));
    journal.tell(request.apply(listener), listener);
    return result.orTimeout(TIME_LIMIT.toSeconds(), TimeUnit.SECONDS);
  }

  private static Object unlessFailure(Object answer) {
    Throwable cause =
        answer instanceof JournalProtocol.WriteMessagesFailed write
            ? write.cause()
            : answer instanceof JournalProtocol.ReplayMessagesFailure replay
                ? replay.cause()
                : answer instanceof DeleteMessagesFailure delete
                    ? delete.cause()
                    : answer instanceof SaveSnapshotFailure save
                        ? save.cause()
                        : answer instanceof SnapshotProtocol.LoadSnapshotFailed load
                            ? load.cause()
                            : answer instanceof DeleteSnapshotFailure one
                                ? one.cause()
                                : answer instanceof DeleteSnapshotsFailure many
                                    ? many.cause()
                                    : null;
    if (cause != null) {
      throw new CompletionException(cause);
    }
    return answer;
  }

  @Override
  public void close() {
    system.terminate();
    system.getWhenTerminated().toCompletableFuture().join();
  }
}
