package dev.holdfast.session.simulation;

import dev.holdfast.persistence.testing.VirtualTime;
import dev.holdfast.session.SessionId;
import java.time.Clock;
import java.time.Instant;
import java.time.InstantSource;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.function.BooleanSupplier;

/** One seed's run: two processes on one database, with clients, an operator and faults. */
final class World {
  static final long MILLI = 1_000_000;
  static final long SECOND = 1_000 * MILLI;
  static final List<SessionId> SESSIONS =
      List.of(SessionId.parse("shop/a"), SessionId.parse("shop/b"), SessionId.parse("shop/child"));

  /** Clients begin, and faults strike, in this first stretch. */
  static final long BUSY = 4 * SECOND;

  private static final long LIMIT = 1_800 * SECOND;

  final VirtualTime time = new VirtualTime();
  final SplittableRandom random;
  final PlantedFault planted;
  final Promises promises = new Promises(this);
  final FaultyDatabase database = new FaultyDatabase(this);
  final Shop shop = new Shop(this);
  final Branches branches = new Branches();
  final SimulatedLimit limit = new SimulatedLimit(this);
  final List<SimulatedProcess> everyProcess = new ArrayList<>();

  /** What happened, and when. */
  final List<String> trace = new ArrayList<>();

  /** The kinds of thing that happened. */
  final Set<String> seen = new HashSet<>();

  final Clock clock =
      ((InstantSource) () -> Instant.ofEpochSecond(1_000_000_000, time.now()))
          .withZone(ZoneOffset.UTC);

  private long calls;
  private final SimulatedProcess[] current = new SimulatedProcess[2];

  World(long seed, PlantedFault planted) {
    this.random = new SplittableRandom(seed);
    this.planted = planted;
  }

  /** Gives the promises that were broken. */
  List<String> run() {
    start(0);
    start(1);
    Clients clients = new Clients(this);
    for (int faults = random.nextInt(4); faults > 0; faults--) {
      time.after(random.nextLong(BUSY), () -> strike(any()));
    }
    boolean ended =
        time.runUntil(
            () ->
                promises.anyBroken()
                    || (time.now() > BUSY && clients.areDone() && database.isAtRest()),
            LIMIT);
    if (!promises.anyBroken()) {
      promises.check(ended, "A turn never ended, or a caller was never answered");
      promises.atEnd();
    }
    List<String> broken = List.copyOf(promises.broken());
    branches.end();
    return broken;
  }

  /** Faults at random times seldom meet a commit or a tool, so those invite one too. */
  void mayStrike(SimulatedProcess process) {
    if (time.now() < 10 * BUSY && chance(3)) {
      time.after(random.nextLong(3 * MILLI), () -> strike(process));
    }
  }

  private void strike(SimulatedProcess process) {
    switch (random.nextInt(5)) {
      case 0 -> {
        if (process.crash()) {
          note("crash", process);
          limit.crashed(process);
          time.after(random.nextLong(3 * SECOND), () -> start(List.of(current).indexOf(process)));
        }
      }
      case 1 -> {
        note("freeze", process);
        process.freeze(random.nextLong(20 * SECOND));
      }
      case 2 -> {
        note("outage", process);
        database.goAway(random.nextLong(4 * SECOND));
      }
      default -> {
        note("hand-off", process);
        process.handOff();
      }
    }
  }

  private void start(int slot) {
    current[slot] = new SimulatedProcess(this, everyProcess.size());
    everyProcess.add(current[slot]);
  }

  long newCallId() {
    return calls++;
  }

  SimulatedProcess any() {
    return current[chance(75) ? 0 : 1];
  }

  boolean chance(int percent) {
    return random.nextInt(100) < percent;
  }

  void note(String kind, Object subject) {
    seen.add(kind);
    trace.add(time.now() / 1_000 + " " + kind + " " + subject);
  }

  /** Lets the rest of the world go on while a run waits. */
  void runUntil(BooleanSupplier done) {
    if (!time.runUntil(() -> promises.anyBroken() || done.getAsBoolean(), LIMIT)
        || promises.anyBroken()) {
      throw new SimulatedProcess.Gone();
    }
  }
}
