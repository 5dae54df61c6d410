package dev.holdfast.session.internal.turn;

import static java.util.Objects.requireNonNull;

import dev.holdfast.session.CallFailedException;
import dev.holdfast.session.Calls;
import dev.holdfast.session.Failure;
import dev.holdfast.session.SessionException;
import dev.holdfast.session.internal.fold.RecordedCall;
import dev.holdfast.session.internal.json.Json;
import dev.holdfast.session.internal.json.Mappers;
import dev.holdfast.session.internal.record.Entry;
import dev.holdfast.session.internal.record.GroupRule;
import dev.holdfast.session.internal.record.Positions;
import dev.holdfast.session.internal.record.RecordCodec;
import dev.holdfast.session.internal.record.Result;
import dev.holdfast.session.internal.turn.Interrupt.Reason;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * * Runs a group of branches, each on a thread and in a line of its own, until all have stopped.
 * The branch that cancels the others is recorded first, so every replay gives the same outcome.
 */
final class Group<O> {
  private static final int MAX_BRANCHES = 1000;

  /** How a line stopped. */
  private record Stop<O>(Scope line, @Nullable O value, @Nullable Throwable thrown) {}

  private final Scope parent;
  private final Execution execution;
  private final GroupRule rule;
  private final String position;
  private final List<CompletableFuture<Boolean>> cancels = new ArrayList<>();
  private final AtomicInteger decider = new AtomicInteger(-1);
  private final AtomicInteger running;

  /** The line in which requests are answered. No decision cancels or undoes it. */
  private volatile @Nullable Scope answers;

  /** Records the group, as the next call of {@code parent}. */
  Group(Scope parent, GroupRule rule, int size) {
    if (size > MAX_BRANCHES) {
      throw new SessionException.TooLarge(
          "At most " + MAX_BRANCHES + " branches run in parallel, and these are " + size);
    }
    if (size == 0 && rule == GroupRule.RACE) {
      throw new IllegalArgumentException("A race needs at least one branch");
    }
    this.parent = parent;
    this.execution = parent.execution;
    this.rule = rule;
    this.position = parent.nextPosition();
    this.running = new AtomicInteger(size);
    parent.once(
        position,
        Entry.Kind.PARALLEL,
        rule.callName(),
        execution.values.encode("A count", size),
        () -> Result.of(Json.ofNull()));
    for (int branch = 0; rule != GroupRule.ALL && branch < size; branch++) {
      cancels.add(new CompletableFuture<>());
    }
    if (parent.cancel != null && !cancels.isEmpty()) {
      var _ = parent.cancel.thenRun(() -> cancels.forEach(cancel -> cancel.complete(true)));
    }
    Optional.ofNullable(execution.turn.calls().get(position))
        .flatMap(RecordedCall::decision)
        .ifPresent(this::cancelAllBut);
  }

  /** A branch that gives each request to {@code responder}, until it is cancelled. */
  <I> Calls.Branch<O> answering(Class<I> type, Calls.Responder<? super I> responder) {
    return calls -> {
      Scope listener = (Scope) calls;
      Scope line = new Scope(execution, position + "." + Positions.ANSWER, parent, null);
      answers = line;
      while (true) {
        new MessageCalls(line)
            .answer(listener.call(new MessageCalls(listener)::awaitRequest), type, responder);
      }
    };
  }

  /** The results of all branches or, where one alone counts, of that one. */
  List<O> run(List<? extends Calls.Branch<O>> branches) {
    List<Stop<O>> stops = runAll(branches);
    List<Throwable> thrown = stops.stream().map(Stop::thrown).filter(Objects::nonNull).toList();
    thrown.forEach(execution::passOnIfFatal);
    execution.checkHalt();
    Reason stopped =
        thrown.stream()
            .filter(Interrupt.class::isInstance)
            .map(each -> ((Interrupt) each).reason)
            .min(Comparator.naturalOrder())
            .orElse(null);
    if (stopped == Reason.HALTED || stopped == Reason.SUSPENDED) {
      throw parent.stop(stopped);
    }
    int decided = decider.get();
    Scope answered = answers;
    if (decided < 0
        ? stopped != null
        : stops.get(decided).thrown instanceof Interrupt
            || (answered != null && answered.interrupt() != null)) {
      throw cancelled(lines(stops, branch -> true));
    }
    Throwable failure =
        decided >= 0 ? stops.get(decided).thrown : thrown.isEmpty() ? null : thrown.get(0);
    IntPredicate counts = branch -> decided < 0 || branch == decided;
    RuntimeException trouble =
        failure == null
            ? null
            : failure instanceof RuntimeException unchecked
                ? unchecked
                : new CallFailedException("A branch", Failure.of(failure));
    join(stops, counts, trouble);
    return IntStream.range(0, stops.size())
        .filter(counts)
        .mapToObj(branch -> stops.get(branch).value)
        .toList();
  }

  private List<Stop<O>> runAll(List<? extends Calls.Branch<O>> branches) {
    Map<String, String> values = execution.context.contexts.capture();
    // The parent's line works again when its last branch stops, so that branch keeps its count.
    execution.pauses.addWorkingLines(Math.max(0, branches.size() - 1));
    List<CompletableFuture<Stop<O>>> stops =
        IntStream.range(0, branches.size())
            .mapToObj(number ->
                CompletableFuture.supplyAsync(
                    () -> run(number, inContext(values, branches.get(number))),
                    execution.outside.threads()))
            .toList();
    return stops.stream().map(execution.outside::await).toList();
  }

  private Calls.Branch<O> inContext(Map<String, String> values, Calls.Branch<O> branch) {
    return line ->
        execution.context.within(values, () -> Turns.within(line, () -> branch.run(line)));
  }

  private Stop<O> run(int number, Calls.Branch<O> branch) {
    Scope line =
        new Scope(
            execution,
            Positions.branch(position, number),
            parent,
            cancels.isEmpty() ? parent.cancel : cancels.get(number));
    try {
      Stop<O> stop = runToStop(line, branch);
      boolean decides =
          stop.thrown instanceof Error
              ? false
              : rule == GroupRule.FAIL_FAST
                  ? stop.thrown != null
                  : rule == GroupRule.RACE || (rule == GroupRule.ANSWERING && number == 0);
      if (decides && decider.compareAndSet(-1, number)) {
        execution.commit(new Entry.Completed(position, Result.of(RecordCodec.write(number))));
        cancelAllBut(number);
      }
      return stop;
    } catch (Interrupt halted) {
      return new Stop<>(line, null, halted);
    } finally {
      if (running.decrementAndGet() > 0) {
        execution.pauses.addWorkingLines(-1);
      }
    }
  }

  private Stop<O> runToStop(Scope line, Calls.Branch<O> branch) {
    try {
      O value = branch.run(line);
      line.check();
      return new Stop<>(line, value, null);
    } catch (Throwable thrown) {
      Mappers.flipIn(thrown).ifPresent(execution::passOnIfFatal);
      return new Stop<>(line, null, Objects.requireNonNullElse(line.interrupt(), thrown));
    }
  }

  private void cancelAllBut(int number) {
    decider.set(number);
    for (int other = 0; other < cancels.size(); other++) {
      if (other != number) {
        cancels.get(other).complete(true);
      }
    }
    execution.wake();
  }

  /** Whoever cancelled the group will undo its branches, with the parent. */
  private Interrupt cancelled(List<Scope> lines) {
    List<Scope> all = withAnswers(lines);
    passState(List.of(), all);
    all.forEach(this::takeOver);
    return parent.stop(Reason.CANCELLED);
  }

  private void takeOver(Scope line) {
    parent.compensations.addAll(line.compensations);
    parent.lastSignals.addAll(line.lastSignals);
  }

  /** The parent takes over the branches whose results it gets. The others are undone. */
  private void join(List<Stop<O>> stops, IntPredicate counts, @Nullable RuntimeException failure) {
    RuntimeException trouble = failure;
    List<Scope> taken = withAnswers(lines(stops, branch -> failure == null && counts.test(branch)));
    List<Scope> undone = lines(stops, branch -> failure != null || !counts.test(branch));
    Optional<String> clash = clash(taken, undone);
    if (clash.isPresent() && trouble == null) {
      trouble =
          new IllegalStateException(
              "Two branches changed "
                  + clash.get()
                  + " in the state. Give each a name of its own, or return the values and store them afterwards.");
      taken = withAnswers(List.of());
      undone = lines(stops, branch -> true);
    }
    passState(taken, undone);
    parent.lastSignals.clear();
    taken.forEach(this::takeOver);
    List<String> failures = undo(undone, lines(stops, counts.negate()));
    if (trouble != null) {
      throw trouble;
    }
    if (!failures.isEmpty()) {
      throw new CallFailedException(
          "Undoing a branch that lost",
          new Failure(CallFailedException.class.getName(), String.join("; ", failures)));
    }
  }

  private List<String> undo(List<Scope> undone, List<Scope> cancelled) {
    Scope line = new Scope(execution, position + "." + Positions.UNDO, parent, null);
    Compensations all = new Compensations(execution.doneEffects);
    undone.forEach(branch -> all.addAll(branch.compensations));
    try {
      cancelled.forEach(
          branch -> branch.lastSignals.forEach(signal -> giveBackIfUnused(line, signal)));
      return all.run(line);
    } catch (Interrupt interrupt) {
      throw parent.stop(interrupt.reason);
    }
  }

  /** A signal that a cancelled branch took, and made no call after, is there for the next wait. */
  private void giveBackIfUnused(Scope line, String signal) {
    if (!execution.outside.await(execution.outside.flush())) {
      throw execution.halt(new Ending.Stopped());
    }
    if (Positions.withParents(signal)
        .takeWhile(each -> !each.equals(position))
        .map(Positions::next)
        .allMatch(next -> execution.stored(next) == null)) {
      String name = requireNonNull(execution.stored(signal)).called().name();
      line.once(
          line.nextPosition(),
          Entry.Kind.RETURN,
          name,
          Json.ofText(signal),
          () -> Result.of(Json.ofNull()));
    }
  }

  private static Optional<String> clash(List<Scope> taken, List<Scope> undone) {
    Set<String> names = new HashSet<>();
    return Stream.concat(
            taken.stream().flatMap(line -> line.passedNames(false).stream()),
            undone.stream().flatMap(line -> line.passedNames(true).stream()))
        .filter(name -> !names.add(name))
        .findFirst();
  }

  /** Of two lines that changed one name, the first counts. */
  private void passState(List<Scope> taken, List<Scope> undone) {
    Set<String> passed = new HashSet<>();
    taken.forEach(line -> line.passState(false, passed));
    undone.forEach(line -> line.passState(true, passed));
  }

  private List<Scope> lines(List<Stop<O>> stops, IntPredicate which) {
    return IntStream.range(0, stops.size())
        .filter(which)
        .mapToObj(branch -> stops.get(branch).line)
        .toList();
  }

  private List<Scope> withAnswers(List<Scope> lines) {
    return Stream.concat(lines.stream(), Stream.ofNullable(answers)).toList();
  }
}
