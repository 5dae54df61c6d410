package dev.holdfast.app;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.typesafe.config.Config;
import com.typesafe.config.ConfigFactory;
import dev.holdfast.faults.storage.Row;
import dev.holdfast.faults.storage.StorageFaults;
import dev.holdfast.persistence.Access;
import dev.holdfast.persistence.KeySource;
import dev.holdfast.persistence.Store;
import dev.holdfast.persistence.StoreLocation;
import dev.holdfast.persistence.StoreSetup;
import dev.holdfast.persistence.concurrent.Futures;
import dev.holdfast.persistence.internal.audit.Observer;
import dev.holdfast.persistence.internal.store.LedgerStore;
import dev.holdfast.persistence.testing.Backend;
import dev.holdfast.persistence.testing.ChildJvm;
import dev.holdfast.persistence.testing.OnEachBackend;
import dev.holdfast.persistence.testing.TestDatabase;
import dev.holdfast.session.EmbeddedHoldfast;
import dev.holdfast.session.Session;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import org.apache.pekko.actor.typed.ActorRef;
import org.apache.pekko.actor.typed.Props;
import org.apache.pekko.actor.typed.javadsl.AskPattern;
import org.apache.pekko.persistence.typed.PersistenceId;
import org.apache.pekko.persistence.typed.javadsl.CommandHandler;
import org.apache.pekko.persistence.typed.javadsl.Effect;
import org.apache.pekko.persistence.typed.javadsl.EventHandler;
import org.apache.pekko.persistence.typed.javadsl.EventSourcedBehavior;
import org.junit.jupiter.api.Assumptions;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What is left to read in a store's real files, and what works with which key. */
@SuppressWarnings(
    "serial") // Pekko's function types are Serializable, but these lambdas stay local.
class EncryptionTest {
  private static final String PLANTED = "IBAN-NO9386011117947";

  @TempDir Path folder;
  private final String key = Cli.newKey();

  /** Its 25 turns bring a snapshot, and its records are too short to be compressed. */
  private Path conversations(String id) throws IOException {
    return Files.writeString(
        folder.resolve(id + ".jsonl"), Cli.conversation(id, 25).replace("question", PLANTED));
  }

  private Cli.Run run(TestDatabase store, String keys, Object... words) throws IOException {
    return Cli.run(
        Stream.concat(
                Stream.of(words),
                Stream.of("--store", store.url(), "--config", Cli.keyFile(folder, keys)))
            .toArray());
  }

  private static boolean holdsPlantedText(TestDatabase database) {
    if (database.backend() == Backend.POSTGRESQL) {
      database.update("CHECKPOINT");
    }
    try (StorageFaults faults = StorageFaults.open(database.location())) {
      return faults.files().stream()
          .anyMatch(file -> !file.find(PLANTED.getBytes(UTF_8)).isEmpty());
    }
  }

  private static void flip(TestDatabase database, String stream) {
    try (StorageFaults faults = StorageFaults.open(database.location())) {
      faults.flip(Row.event(stream, 1), "event_payload", 9, 2);
    }
  }

  @OnEachBackend
  void withAKeyNoTextIsLeftAndRepairsNeedNone(Backend backend) throws IOException {
    TestDatabase store = backend.create(folder);
    TestDatabase mirror = backend.create(folder);
    TestDatabase backup = new TestDatabase(Backend.H2, StoreLocation.of(folder.resolve("backup")));
    assertThat(run(store, key, "run", conversations("one"), "--mirror", mirror.url()).status())
        .isZero();
    flip(store, "session:conversation/one");

    assertThat(run(store, "", "verify").out()).contains("event_payload byte 9 bit 2");
    assertThat(run(store, "", "repair").status()).isZero();
    assertThat(run(store, "", "backup", folder.resolve("backup")).status()).isZero();

    assertThat(List.of(store, mirror, backup)).noneMatch(EncryptionTest::holdsPlantedText);
    try (Store open = Store.open(store.settings(), Access.READ)) {
      assertThat(
              new String(
                  open.receipts(null, Long.MAX_VALUE, 1).getFirst().receipt().evidence().bytes(),
                  UTF_8))
          .contains("conversation/one")
          .doesNotContain(PLANTED);
      assertThat(open.snapshots("session:conversation/one")).isNotEmpty();
    }
    for (TestDatabase copy : List.of(store, mirror, backup)) {
      assertThat(run(copy, key, "export").out()).contains(PLANTED + " 24");
    }
  }

  @OnEachBackend
  void aMissingOrWrongKeyIsARefusalAndNoDamage(Backend backend) throws IOException {
    TestDatabase store = backend.create(folder);
    run(store, key, "run", conversations("one"));

    for (List<Object> words :
        List.<List<Object>>of(
            List.of("export"), List.of("show", "one"), List.of("run", conversations("two")))) {
      assertThat(run(store, "", words.toArray()))
          .matches(run ->
              run.status() == 2 && run.err().contains("is encrypted. Set HOLDFAST_ENCRYPTION_KEY"));
      assertThat(run(store, Cli.newKey(), words.toArray()))
          .matches(run -> run.status() == 2 && run.err().contains("another key"));
    }
    assertThat(run(store, "short", "export").err())
        .contains("32 bytes in base64")
        .doesNotContain("short");
    assertThat(run(store, key, "receipts", "--json").out()).isEmpty();
    assertThat(run(store, "", "verify").out()).contains("no damage");
  }

  @OnEachBackend
  @Tag("long")
  void anExistingStoreIsEncryptedWithItsMirrorAndItsEvidence(Backend backend) throws IOException {
    TestDatabase store = backend.create(folder);
    TestDatabase mirror = backend.create(folder);
    run(store, "", "run", conversations("one"), "--mirror", mirror.url());
    String exported = run(store, "", "export").out();
    run(store, "", "backup", folder.resolve("old"));
    flip(store, "session:conversation/one");
    assertThat(run(store, key, "export").err()).contains("run holdfast encrypt");
    assertThat(run(store, key, "encrypt").err()).contains("Run holdfast repair first");
    run(store, "", "repair");
    assertThat(List.of(store, mirror)).allMatch(EncryptionTest::holdsPlantedText);

    assertThat(run(store, key, "encrypt", "--mirror", mirror.url()).status()).isZero();

    assertThat(List.of(store, mirror)).noneMatch(EncryptionTest::holdsPlantedText);
    assertThat(List.of(run(store, key, "export").out(), run(mirror, key, "export").out()))
        .containsOnly(exported);
    assertThat(run(store, key, "run", conversations("two"), "--mirror", mirror.url()).status())
        .isZero();
    assertThat(run(store, "", "verify", "--mirror", mirror.url()).out()).contains("no damage");
    assertThat(run(store, "", "repair", "--from", folder.resolve("old")).err())
        .contains("not from the same side of its encryption");
    assertThat(run(store, key, "replay", "one").status()).isZero();
  }

  /**
   * Adds a key every few turns, without end. It prints each key before the store can have it, and
   * each turn once it is acknowledged.
   */
  public static final class Rotating {
    public static void main(String[] arguments) {
      List<String> keys = new CopyOnWriteArrayList<>(List.of(arguments[1]));
      Config config =
          ConfigFactory.parseString("holdfast.store.key-refresh-interval = 10ms")
              .withFallback(TestDatabase.at(arguments[0]).config());
      Session<String, Integer> notes =
          notes(
              EmbeddedHoldfast.start(
                  config,
                  StoreSetup.encryptionKeys(() -> KeySource.of(String.join(",", keys)).keys())));
      for (int turn = 1; ; turn++) {
        System.out.println("turn " + Futures.join(notes.ask("r" + turn, PLANTED)));
        if (turn % 5 == 0) {
          String next = Cli.newKey();
          System.out.println("key " + next);
          keys.addFirst(next);
        }
      }
    }
  }

  private static Session<String, Integer> notes(EmbeddedHoldfast node) {
    return node.holdfast()
        .register(
            "notes",
            String.class,
            Integer.class,
            (turn, note) -> {
              turn.state().append("notes", note);
              return turn.state().list("notes", String.class).size();
            })
        .get("ann");
  }

  @OnEachBackend
  @Tag("long")
  void keysRotateUnderLoadAndThroughAKillAndThenTheNewestAloneOpensAll(Backend backend)
      throws Exception {
    TestDatabase store = backend.create(folder);
    Path log = folder.resolve("log");
    Process node =
        new ProcessBuilder(
                ChildJvm.command(
                    List.of("-XX:TieredStopAtLevel=1"), Rotating.class, store.url(), key))
            .redirectErrorStream(true)
            .redirectOutput(log.toFile())
            .start();
    try {
      await().atMost(Duration.ofMinutes(1)).until(() -> Files.readString(log).contains("turn 120"));
    } finally {
      assertThat(node.destroyForcibly().waitFor()).isEqualTo(137);
    }
    List<String> lines = Files.readAllLines(log);
    List<String> keys =
        lines.stream()
            .filter(line -> line.matches("key .{44}"))
            .map(line -> line.substring("key ".length()))
            .toList()
            .reversed();
    int acknowledged = (int) lines.stream().filter(line -> line.startsWith("turn ")).count();
    try (Store open =
        Store.open(
            store.settings().withEncryptionKeys(KeySource.of(String.join(",", keys))),
            Access.WRITE)) {
      assertThat(open.stream("holdfast:keys").orElseThrow().lastSequence())
          .as("rotations")
          .isGreaterThan(2);
      assertThatThrownBy(() -> open.erase("holdfast:keys"))
          .hasMessageContaining("cannot be erased");
    }
    flip(store, "holdfast:keys");
    assertThat(run(store, "", "repair").status()).isZero();

    try (EmbeddedHoldfast newest =
        EmbeddedHoldfast.start(
            store.config(), StoreSetup.encryptionKeys(KeySource.of(keys.getFirst())))) {
      assertThat(Futures.join(notes(newest).ask("last", PLANTED))).isGreaterThan(acknowledged);
    }
    assertThat(run(store, keys.getFirst(), "replay", "notes/ann").status()).isZero();
    assertThat(run(store, key, "show", "notes/ann").err()).contains("another key");
    assertThat(Files.readString(log)).doesNotContain(PLANTED);
    assertThat(holdsPlantedText(store)).isFalse();
  }

  /** Rotates to {@code next}, and writes {@code id} under it. */
  private void rotate(TestDatabase store, String next, String id, Object... more)
      throws IOException {
    assertThat(
            run(
                    store,
                    next + "," + key,
                    Stream.concat(Stream.of("run", conversations(id)), Stream.of(more)).toArray())
                .status())
        .isZero();
  }

  @Test
  void damagedKeysHideNoRecordsAndAdmitNoWrongKey() throws IOException {
    TestDatabase store = Backend.H2.create(folder);
    String next = Cli.newKey();
    run(store, key, "run", conversations("one"));
    rotate(store, next, "two");
    try (StorageFaults faults = StorageFaults.open(store.location())) {
      faults.flip(Row.head("holdfast:keys"), "updated_at", 7, 2);
    }
    assertThat(run(store, next, "export", "one").out()).contains(PLANTED);
    try (LedgerStore open =
        new LedgerStore(
            store.settings().withEncryptionKeys(KeySource.of(Cli.newKey())),
            Access.WRITE,
            Observer.logging("test"))) {
      assertThatThrownBy(() -> open.keyring().encrypt("any", new byte[1]))
          .hasMessageContaining("cannot be checked");
    }
  }

  @Test
  void aStoreThatWentBackGetsItsRotationFromTheMirror() throws IOException {
    TestDatabase store = Backend.H2.create(folder);
    TestDatabase mirror = Backend.H2.create(folder);
    TestDatabase earlier =
        new TestDatabase(Backend.H2, StoreLocation.of(folder.resolve("earlier")));
    String next = Cli.newKey();
    run(store, key, "run", conversations("one"), "--mirror", mirror.url());
    run(store, "", "backup", folder.resolve("earlier"));
    rotate(store, next, "two", "--mirror", mirror.url());

    assertThat(run(earlier, next + "," + key, "repair", "--mirror", mirror.url()).status())
        .isZero();
    assertThat(run(earlier, next, "export").json()).hasSize(2);
  }

  @OnEachBackend
  void aStoreThatIsOpenElsewhereIsNotEncrypted(Backend backend) throws IOException {
    Assumptions.assumeTrue(backend == Backend.POSTGRESQL, "H2 locks its file");
    TestDatabase store = backend.create(folder);
    try (Store open = Store.open(store.settings(), Access.CREATE)) {
      await().pollDelay(Duration.ofSeconds(1)).until(() -> open.countStreams() == 0);
      assertThat(run(store, key, "encrypt").err()).contains("Stop all of them first");
    }
  }

  /** A plain persistent actor, whose state is its events in a row. */
  private static final class Notes extends EventSourcedBehavior<ActorRef<String>, String, String> {

    Notes() {
      super(PersistenceId.ofUniqueId("notes"));
    }

    @Override
    public String emptyState() {
      return "";
    }

    @Override
    public CommandHandler<ActorRef<String>, String, String> commandHandler() {
      return (_, caller) -> Effect().persist(PLANTED).thenReply(caller, state -> state);
    }

    @Override
    public EventHandler<String, String> eventHandler() {
      return String::concat;
    }

    @Override
    public boolean shouldSnapshot(String state, String event, long sequence) {
      return sequence == 2;
    }
  }

  @Test
  void anyPersistentActorIsEncrypted() {
    TestDatabase store = Backend.H2.create(folder);
    for (int start = 1; start <= 4; start++) {
      try (EmbeddedHoldfast node =
          EmbeddedHoldfast.start(store.config(), StoreSetup.encryptionKeys(KeySource.of(key)))) {
        ActorRef<ActorRef<String>> notes =
            node.system().systemActorOf(new Notes(), "notes", Props.empty());
        assertThat(
                Futures.join(
                    AskPattern.<ActorRef<String>, String>ask(
                        notes, caller -> caller, Duration.ofMinutes(1), node.system().scheduler())))
            .isEqualTo(PLANTED.repeat(start));
      }
    }
    assertThat(holdsPlantedText(store)).isFalse();
  }
}
