package dev.holdfast.faults.kit;

import dev.holdfast.session.Calls;
import dev.holdfast.session.InDoubt;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Stands for a receiver outside the process: it outlives crashes, and remembers all that reached
 * it.
 */
public final class ScriptedTool<I, O> implements Calls.Tool<I, O> {
  /** One call that arrived. */
  public record Delivery<I>(String key, I input) {}

  private final String name;
  private final Calls.Step<I, O> script;
  private final List<Delivery<I>> deliveries = new ArrayList<>();
  private final List<I> performed = new ArrayList<>();
  private final Map<String, O> results = new HashMap<>();
  private boolean honoursKeys;

  ScriptedTool(String name, Calls.Step<I, O> script) {
    this.name = name;
    this.script = script;
  }

  /** From now on a key that comes again gets its first result, and is not performed again. */
  public synchronized ScriptedTool<I, O> honouringKeys() {
    honoursKeys = true;
    return this;
  }

  @Override
  public O run(I input, String key) throws Exception {
    synchronized (this) {
      deliveries.add(new Delivery<>(key, input));
      if (honoursKeys && results.containsKey(key)) {
        return results.get(key);
      }
    }
    // Outside the lock, so that a script may block while its test looks on.
    O result = script.run(input);
    synchronized (this) {
      if (!honoursKeys || !results.containsKey(key)) {
        performed.add(input);
        results.put(key, result);
      }
      return honoursKeys ? results.get(key) : result;
    }
  }

  /** The result under {@code key}, for {@link InDoubt#askProvider}. */
  public synchronized Optional<O> lookup(String key) {
    return Optional.ofNullable(results.get(key));
  }

  /** Every call, in order, including repeats and those that failed. */
  public synchronized List<Delivery<I>> deliveries() {
    return List.copyOf(deliveries);
  }

  public synchronized long deliveries(String key) {
    return deliveries.stream().filter(delivery -> delivery.key.equals(key)).count();
  }

  /** The inputs of the calls that took effect: the script ran and returned. */
  public synchronized List<I> performed() {
    return performed.stream().toList();
  }

  @Override
  public String toString() {
    return name;
  }
}
