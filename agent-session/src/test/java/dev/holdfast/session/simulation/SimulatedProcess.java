package dev.holdfast.session.simulation;

import static java.util.concurrent.CompletableFuture.completedFuture;

import com.typesafe.config.ConfigFactory;
import dev.holdfast.persistence.internal.lane.SimulatedLane;
import dev.holdfast.persistence.internal.ledger.Head;
import dev.holdfast.session.SessionId;
import dev.holdfast.session.internal.context.Contexts;
import dev.holdfast.session.internal.json.ValueCodec;
import dev.holdfast.session.internal.session.Host;
import dev.holdfast.session.internal.session.Input;
import dev.holdfast.session.internal.session.ProgressLogs;
import dev.holdfast.session.internal.session.Scheduling;
import dev.holdfast.session.internal.session.SessionSettings;
import dev.holdfast.session.internal.session.StoppedSessions;
import dev.holdfast.session.internal.wire.Answer;
import dev.holdfast.session.internal.wire.Command;
import dev.holdfast.session.internal.wire.Request;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Consumer;

/**
 * A process with one slot for runs. A run waits by running the world's other tasks on its own
 * stack, so only one thread ever runs.
 */
final class SimulatedProcess implements Scheduling {
  /** Unwinds the run of a process that has crashed. */
  static final class Gone extends Error {
    private static final long serialVersionUID = 1;

    Gone() {
      super(null, null, false, false);
    }
  }

  private static final long LEASE = 10 * World.SECOND;
  private static final long WRITE_TIMEOUT = 2 * World.SECOND;
  private static final SessionSettings SETTINGS = SessionSettings.from(ConfigFactory.load());
  private static final ValueCodec VALUES = new ValueCodec(List.of(), SETTINGS.maxValueBytes());

  final long id;
  final Host host;
  final SimulatedLane lane;
  private final World world;
  private final Map<SessionId, SimulatedActor> actors = new LinkedHashMap<>();
  private final Queue<Runnable> runs = new ArrayDeque<>();
  private final Map<Long, Consumer<Answer>> callers = new HashMap<>();
  private boolean running;
  private boolean crashed;
  private long silentSince;
  private long silentUntil;
  private boolean lapsedBefore;

  SimulatedProcess(World world, long id) {
    this.world = world;
    this.id = id;
    this.lane =
        new SimulatedLane(
            world.database,
            this::nanos,
            this::after,
            () -> world.random.nextLong(World.MILLI),
            WRITE_TIMEOUT);
    this.host =
        new Host(
            SETTINGS,
            "store",
            id,
            world.clock,
            VALUES,
            _ -> Contexts.NONE,
            Map.of("shop", world.shop.agent(this)),
            new SimulatedRecords(world, this),
            this,
            this::sendMail,
            (limit, granted) -> world.limit.request(this, granted),
            new StoppedSessions(),
            new ProgressLogs(),
            (caller, answer) -> callers.get(caller.id()).accept(answer),
            event -> {});
    after(world.random.nextLong(World.SECOND), this::sweep);
  }

  /** A task of a frozen process waits for the thaw, and that of a crashed one never runs. */
  void after(long nanos, Runnable work) {
    world.time.after(
        nanos,
        () -> {
          if (!crashed && isSilent()) {
            after(silentUntil - nanos(), work);
          } else if (!crashed) {
            work.run();
          }
        });
  }

  void send(SessionId session, long callId, Command command, Consumer<Answer> onAnswer) {
    callers.put(callId, onAnswer);
    after(
        world.random.nextLong(World.MILLI),
        () ->
            actors
                .compute(
                    session,
                    (_, actor) ->
                        actor == null || actor.isStopped()
                            ? new SimulatedActor(world, this, session)
                            : actor)
                .tell(new Request(new Request.Caller(null, callId), command)));
  }

  /** As the gateway does, through any process. */
  private CompletableFuture<Answer> sendMail(SessionId to, Command command) {
    CompletableFuture<Answer> answer = new CompletableFuture<>();
    sendUntilAnswered(to, world.newCallId(), command, answer);
    return world.planted == PlantedFault.MAIL_UNACKNOWLEDGED
        ? completedFuture(new Answer.Done())
        : answer;
  }

  private void sendUntilAnswered(
      SessionId to, long callId, Command command, CompletableFuture<Answer> result) {
    if (!result.isDone()) {

      (world.chance(85) ? this : world.any())
          .send(
              to,
              callId,
              command,
              answer -> {
                if (!(answer instanceof Answer.Retry)) {
                  execute(() -> result.complete(answer));
                }
              });
      if (world.planted != PlantedFault.MAIL_UNACKNOWLEDGED) {
        after(2 * World.SECOND, () -> sendUntilAnswered(to, callId, command, result));
      }
    }
  }

  private void sweep() {
    for (SessionId session : World.SESSIONS) {
      Head head = world.database.head(session.streamId());
      if (head.wakeAt() != null
          && head.wakeAt() <= world.clock.millis()
          && !world.database.isAway()
          && world.planted != PlantedFault.NO_WAKE_UP) {
        send(session, -1, new Command.Wake(head.sequence()), answer -> {});
      }
    }
    after(World.SECOND, this::sweep);
  }

  /** False if it had crashed already. */
  boolean crash() {
    boolean first = !crashed;
    freeze(Long.MAX_VALUE / 2);
    crashed = true;
    return first;
  }

  void freeze(long nanos) {
    if (!isSilent()) {
      lapsedBefore = hasEverLapsed();
      silentSince = nanos();
    }
    silentUntil = Math.max(silentUntil, nanos() + nanos);
  }

  void handOff() {
    actors.values().forEach(actor -> actor.tell(new Input.Leave()));
  }

  boolean holdsLease() {
    return !isSilent() || nanos() - silentSince < LEASE;
  }

  boolean hasEverLapsed() {
    return lapsedBefore || Math.min(nanos(), silentUntil) - silentSince >= LEASE;
  }

  boolean hasCrashed() {
    return crashed;
  }

  /** Whether an effect of its could still arrive. */
  boolean maySend() {
    return running && !crashed;
  }

  private boolean isSilent() {
    return nanos() < silentUntil;
  }

  /** For a step or a tool. */
  void pass(long nanos) {
    await(new CompletableFuture<>(), nanos);
  }

  @Override
  public long nanos() {
    return world.time.now();
  }

  @Override
  public boolean startRun(Runnable run) {
    boolean free = !running && runs.isEmpty();
    runs.add(run);
    execute(this::runNext);
    return free;
  }

  private void runNext() {
    if (!running && !runs.isEmpty()) {
      running = true;
      try {
        runs.remove().run();
      } catch (Gone e) {
        // Nothing of this process runs again.
      }
      running = false;
      execute(this::runNext);
    }
  }

  @Override
  public int waitingRuns() {
    return runs.size();
  }

  @Override
  public Executor branches() {
    return branch -> execute(() -> world.branches.start(branch));
  }

  @Override
  public void execute(Runnable work) {
    after(world.random.nextLong(World.MILLI / 5), work);
  }

  @Override
  public void soon(Runnable work) {
    after(World.MILLI, work);
  }

  @Override
  public <T> T await(CompletableFuture<T> result) {
    if (!world.branches.isInBranch()) {
      world.runUntil(() -> crashed || (result.isDone() && !isSilent()));
    } else if (!result.isDone()
        && !world.branches.block(resume -> {
          var _ = result.whenComplete((value, failure) -> execute(resume));
        })) {
      throw new Gone();
    }
    if (crashed) {
      throw new Gone();
    }
    return result.join();
  }

  @Override
  public void await(CompletableFuture<?> change, long nanos) {
    CompletableFuture<Boolean> first = change.thenApply(changed -> true);
    if (nanos < Long.MAX_VALUE) {
      after(Math.max(0, nanos), () -> first.complete(false));
    }
    await(first);
  }

  @Override
  public String toString() {
    return "process " + id;
  }
}
