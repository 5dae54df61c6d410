package dev.holdfast.session.internal.session;

import static java.util.Objects.requireNonNull;

import dev.holdfast.guard.gate.Gates;
import dev.holdfast.guard.gate.Region;
import dev.holdfast.guard.memory.BitFlipException;
import dev.holdfast.guard.memory.GuardedValue;
import dev.holdfast.session.internal.json.Json;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** A live session's regenerable values. */
final class DerivedValues {
  private static final int MAX_VALUES = 1024;

  private record Derived(
      Json input, GuardedValue value, AtomicReference<Supplier<byte[]>> source) {}

  private final Map<String, Derived> values = new ConcurrentHashMap<>(0);
  private final Consumer<BitFlipException> onRederived;

  DerivedValues(Consumer<BitFlipException> onRederived) {
    this.onRederived = onRederived;
  }

  byte[] get(String name, Json input, Supplier<byte[]> source) {
    Derived known = values.get(name);
    if (known == null || !isFor(known, input)) {
      if (values.size() >= MAX_VALUES) {
        values.clear();
      }
      AtomicReference<Supplier<byte[]>> latest = new AtomicReference<>(source);
      known =
          new Derived(
              input,
              GuardedValue.regenerable(
                  "derived " + name,
                  () -> requireNonNull(latest.get()).get(),
                  Gates.DEFAULT,
                  onRederived),
              latest);
      values.put(name, known);
    }
    // An earlier turn's input object may have been changed since, so this turn's source is the one
    // to use.
    known.source.set(source);
    return known.value.read();
  }

  private boolean isFor(Derived known, Json input) {
    try {
      return known.input.sameAs(input);
    } catch (BitFlipException e) {
      onRederived.accept(e);
      return false;
    }
  }

  Stream<Region> regions() {
    return values.values().stream().map(derived -> derived.value.region());
  }
}
