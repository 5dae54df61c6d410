package dev.holdfast.session.internal.turn;

import dev.holdfast.session.CallFailedException;
import dev.holdfast.session.Calls;
import dev.holdfast.session.Failure;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/**
 * Runs the branches of a parallel call, each on a thread and in a scope of its own, until all have
 * stopped.
 */
final class Branches {
  private Branches() {}

  static <O> List<O> run(Scope parent, String position, List<? extends Calls.Branch<O>> branches) {
    Execution execution = parent.execution;
    List<CompletableFuture<O>> running = new ArrayList<>();
    for (Calls.Branch<O> branch : branches) {
      String branchPrefix = position + "." + running.size() + ".";
      execution.activity.addWorkingLines(1);
      running.add(
          CompletableFuture.supplyAsync(
              () -> new Scope(execution, branchPrefix).run(branch), execution.outside.threads()));
    }
    execution.activity.addWorkingLines(-1);
    List<Throwable> thrown =
        running.stream()
            .map(
                branch ->
                    branch
                        .handle(
                            (result, failure) ->
                                Optional.ofNullable(failure).map(Throwable::getCause))
                        .join())
            .flatMap(Optional::stream)
            .toList();
    execution.activity.addWorkingLines(1);
    thrown.forEach(execution::passOnIfFatal);
    Optional<Interrupt> first =
        thrown.stream()
            .filter(Interrupt.class::isInstance)
            .map(Interrupt.class::cast)
            .min(Comparator.comparing(each -> each.reason));
    if (first.isPresent()) {
      throw parent.stop(first.get().reason);
    }
    if (!thrown.isEmpty()) {
      throw thrown.get(0) instanceof RuntimeException unchecked
          ? unchecked
          : new CallFailedException("A branch", Failure.of(thrown.get(0)));
    }
    return running.stream().map(CompletableFuture::join).toList();
  }
}
