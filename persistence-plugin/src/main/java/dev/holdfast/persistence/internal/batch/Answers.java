package dev.holdfast.persistence.internal.batch;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Executor;

/**
 * Collects one thread's answers and hands them to a dispatcher as one task. Given one by one, each
 * would wake a dispatcher thread, which costs more than sealing the event did.
 */
public final class Answers {
  private final Map<Executor, List<Runnable>> pending = new HashMap<>(4);

  /** Pekko runs the callbacks that such a task triggers on the same thread. */
  private record Delivery(List<Runnable> answers) implements Runnable, scala.concurrent.Batchable {
    @Override
    public void run() {
      answers.forEach(Runnable::run);
    }
  }

  /** {@code dispatcher} is the one on which {@code answer} is awaited. */
  public void add(Executor dispatcher, Runnable answer) {
    pending.computeIfAbsent(dispatcher, first -> new ArrayList<>()).add(answer);
  }

  public void send() {
    Map<Executor, List<Runnable>> sending = Map.copyOf(pending);
    pending.clear();
    sending.forEach((dispatcher, answers) -> {
      if (answers.size() > 1) {
        dispatcher.execute(new Delivery(answers));
      } else {
        answers.get(0).run();
      }
    });
  }
}
