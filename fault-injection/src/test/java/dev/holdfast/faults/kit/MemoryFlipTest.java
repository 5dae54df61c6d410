package dev.holdfast.faults.kit;

import static org.assertj.core.api.Assertions.assertThat;

import com.typesafe.config.ConfigFactory;
import dev.holdfast.guard.attribution.Flip;
import dev.holdfast.guard.memory.GuardedBytes;
import dev.holdfast.session.AgentDefinition;
import dev.holdfast.session.Call;
import dev.holdfast.session.HoldfastSetup;
import dev.holdfast.session.InDoubt;
import dev.holdfast.session.OutcomeUnknownException;
import dev.holdfast.session.SessionException;
import dev.holdfast.session.Turn;
import dev.holdfast.session.archive.Parity;
import java.lang.reflect.Field;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Seeded flips in live sessions, one for each turn, against what the arithmetic says must come out.
 */
class MemoryFlipTest {
  private static final int SESSIONS = Integer.getInteger("holdfast.flipped-sessions", 3);
  private static final int TURNS = 100;
  private static final List<String> ACCOUNTS = List.of("a", "b", "c");
  private static final Call<Long> PAY =
      Call.of("pay", Long.class).withRetries(1, Duration.ZERO).whenInDoubt(InDoubt.sendAgain());

  @RegisterExtension
  final HoldfastKit kit =
      new HoldfastKit(
          ConfigFactory.parseString("pekko.loglevel = OFF, holdfast.sessions.sweep = off"),
          HoldfastSetup.defaults());

  record Payment(String session, long turn, long cents, long balance) {}

  private enum Moment {
    BETWEEN_TURNS,
    IN_A_STEP,
    WITH_AN_INTENT_PENDING
  }

  private record Fault(Moment moment, Runnable strike) {}

  private record Planted(String stream, Flip flip) {}

  private final Map<String, Fault> armed = new ConcurrentHashMap<>();
  private final Queue<Planted> planted = new ConcurrentLinkedQueue<>();
  private final Queue<ScriptedTool.Delivery<Payment>> delivered = new ConcurrentLinkedQueue<>();

  private static long cents(long turn) {
    return 1000 + turn;
  }

  private static long balanceBefore(long turn) {
    return ACCOUNTS.size() * LongStream.range(1, turn).map(MemoryFlipTest::cents).sum();
  }

  private boolean strike(String session, Moment moment) {
    Fault fault = armed.get(session);
    if (fault == null || fault.moment != moment) {
      return false;
    }
    armed.remove(session).strike.run();
    return true;
  }

  private long bank(Turn turn, Long cents) {
    String name = turn.sessionId().name();
    long quoted =
        turn.step(
            "quote",
            cents,
            Long.class,
            input -> {
              strike(name, Moment.IN_A_STEP);
              return input;
            });
    long balance =
        ACCOUNTS.stream()
            .mapToLong(account -> turn.state().get(account, Long.class).orElse(0L))
            .sum();
    long paid =
        turn.effect(
            PAY,
            new Payment(name, turn.number(), quoted, balance),
            (payment, key) -> {
              delivered.add(new ScriptedTool.Delivery<>(key, payment));
              if (strike(name, Moment.WITH_AN_INTENT_PENDING)) {
                // So that the intent, damaged by now, must be sent once more.
                throw new OutcomeUnknownException("the line dropped", null);
              }
              return payment.cents;
            });
    ACCOUNTS.forEach(account ->
        turn.state().put(account, turn.state().get(account, Long.class).orElse(0L) + paid));
    return balance + paid;
  }

  private static long ask(TestSession<Long, Long> session, long turn) {
    try {
      return TestWaits.result(session.handle().ask("r" + turn, cents(turn)));
    } catch (SessionException.Unanswered e) {
      assertThat(e).hasMessageContaining("the request was damaged");
      return TestWaits.result(session.handle().ask("r" + turn, cents(turn)));
    }
  }

  private void play(TestSession<Long, Long> session, long seed) {
    SplittableRandom random = new SplittableRandom(seed);
    ask(session, 1);
    for (long turn = 2; turn <= TURNS + 1; turn++) {
      Moment moment = Moment.values()[random.nextInt(Moment.values().length)];
      Memory memory =
          moment == Moment.WITH_AN_INTENT_PENDING
                  || (moment == Moment.IN_A_STEP && random.nextBoolean())
              ? Memory.PENDING
              : Memory.STATE;
      SplittableRandom where = random.split();
      armed.put(
          session.id().name(),
          new Fault(
              moment,
              () ->
                  planted.add(
                      new Planted(
                          session.id().streamId(), session.flip(memory, where).orElseThrow()))));
      if (moment == Moment.BETWEEN_TURNS) {
        // The last flip may have stopped the session's actor. A read brings it back.
        TestWaits.result(session.handle().state());
        strike(session.id().name(), moment);
      }
      assertThat(ask(session, turn))
          .as("turn %d of seed %d", turn, seed)
          .isEqualTo(balanceBefore(turn) + cents(turn));
    }
  }

  @Test
  void flipsReachNoToolNoReplyAndNoRecord() {
    Scenario scenario = kit.scenario();
    AgentDefinition<Long, Long> agent =
        AgentDefinition.of("bank", Long.class, Long.class, this::bank);
    TestSession<Long, Long> first = scenario.deploy(() -> agent);
    List<TestSession<Long, Long>> sessions =
        IntStream.range(0, SESSIONS).mapToObj(number -> first.named("s" + number)).toList();
    IntStream.range(0, SESSIONS)
        .mapToObj(seed ->
            CompletableFuture.runAsync(
                () -> play(sessions.get(seed), seed), task -> new Thread(task).start()))
        .toList()
        .forEach(CompletableFuture::join);

    assertThat(planted).hasSize(SESSIONS * TURNS);
    assertThat(delivered)
        .allMatch(call ->
            call.input().cents == cents(call.input().turn)
                && call.input().balance == balanceBefore(call.input().turn));
    Set<String> recordedKeys = new HashSet<>();
    for (TestSession<Long, Long> session : sessions) {
      scenario
          .archive()
          .timeline(
              session.id(),
              1,
              Long.MAX_VALUE,
              entry -> {
                if (entry.type().equals("call") && entry.content().has("key")) {
                  recordedKeys.add(entry.content().get("key").asText());
                }
              });
      assertThat(scenario.archive().check(session.id(), agent)).isEmpty();
      Parity parity = scenario.archive().replay(session.id(), Long.MAX_VALUE);
      assertThat(parity.identical()).isTrue();
      ACCOUNTS.forEach(account ->
          assertThat(parity.fromSnapshot().state().get(account, Long.class))
              .contains(balanceBefore(TURNS + 2) / ACCOUNTS.size()));
    }
    assertThat(recordedKeys)
        .hasSize(SESSIONS * (TURNS + 1))
        .isEqualTo(delivered.stream().map(ScriptedTool.Delivery::key).collect(Collectors.toSet()));

    // Every turn reads all of its state. A pending value that is never read again is dropped with
    // its flip unseen.
    Set<Planted> inState =
        planted.stream()
            .filter(each -> each.flip.field().equals("session state"))
            .collect(Collectors.toSet());
    TestWaits.until(
        "a receipt for each flip in state", () -> caught(scenario).containsAll(inState));
    Set<Planted> caught = caught(scenario);
    assertThat(Set.copyOf(planted).containsAll(caught))
        .as("each receipt names a bit that was flipped")
        .isTrue();
    long pending = planted.stream().filter(each -> !inState.contains(each)).count();
    long caughtPending =
        scenario.receipts().stream()
            .filter(receipt -> receipt.region().name().equals("pending values"))
            .count();
    assertThat(caughtPending).isGreaterThan(pending / 2);
    System.out.printf(
        "%d flips in state and %d in pending values; %d receipts, %d of them for pending values%n",
        planted.size() - pending, pending, scenario.receipts().size(), caughtPending);
  }

  private static Set<Planted> caught(Scenario scenario) {
    return scenario.receipts().stream()
        .flatMap(
            receipt -> receipt.flips().stream().map(flip -> new Planted(receipt.owner(), flip)))
        .collect(Collectors.toSet());
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aFlipThatTheChecksumIsMadeToAgreeWithDoesReachTheTool(boolean flipped)
      throws ReflectiveOperationException {
    Scenario scenario = kit.scenario();
    TestSession<Long, Long> session =
        scenario.deploy("bank", Long.class, Long.class, () -> this::bank).send(cents(1));
    if (flipped) {
      GuardedBytes chunk =
          LiveMemory.find(kit.actors().system(), session.id(), Memory.STATE).get(0);
      byte[] changed = chunk.read("test");
      changed[changed.length - 1] ^= 8;
      for (String name : List.of("bytes", "crc")) {
        Field field = GuardedBytes.class.getDeclaredField(name);
        field.setAccessible(true);
        field.set(chunk, field.get(GuardedBytes.own(changed)));
      }
    }
    session.send(cents(2));
    assertThat(delivered.stream().map(call -> call.input().balance))
        .containsExactly(0L, balanceBefore(2) + (flipped ? 8 : 0));
    assertThat(flipped || scenario.receipts().isEmpty()).isTrue();
  }
}
