package dev.holdfast.persistence.internal.journal;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;

/**
 * Collects one thread's answers and hands them to Pekko as one task. Given one by one, each would
 * wake a dispatcher thread, which costs more than sealing the event did.
 */
final class Answers {
  private final Executor dispatcher;
  private final List<Runnable> pending = new ArrayList<>();

  /** Pekko runs the callbacks that such a task triggers on the same thread. */
  private record Delivery(List<Runnable> answers) implements Runnable, scala.concurrent.Batchable {
    @Override
    public void run() {
      answers.forEach(Runnable::run);
    }
  }

  Answers(Executor dispatcher) {
    this.dispatcher = dispatcher;
  }

  <T> void add(CompletableFuture<T> answer, T value) {
    add(() -> answer.complete(value));
  }

  void add(Runnable answer) {
    pending.add(answer);
  }

  void send() {
    Delivery delivery = new Delivery(List.copyOf(pending));
    pending.clear();
    if (delivery.answers.size() > 1) {
      dispatcher.execute(delivery);
    } else {
      delivery.run();
    }
  }
}
