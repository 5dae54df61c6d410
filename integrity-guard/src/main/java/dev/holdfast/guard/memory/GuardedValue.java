package dev.holdfast.guard.memory;

import dev.holdfast.guard.gate.Directive;
import dev.holdfast.guard.gate.Gates;
import dev.holdfast.guard.gate.Manifest;
import dev.holdfast.guard.gate.Region;
import dev.holdfast.guard.gate.RegionClass;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** A value in memory that passes the gates each time it is read. Safe to share between threads. */
public final class GuardedValue {
  private final String name;
  private final RegionClass regionClass;
  private final Supplier<byte[]> source;
  private final Gates gates;
  private final Consumer<BitFlipException> onRederived;
  private volatile GuardedBytes value;

  private GuardedValue(
      String name,
      RegionClass regionClass,
      byte[] first,
      Supplier<byte[]> source,
      Gates gates,
      Consumer<BitFlipException> onRederived) {
    this.name = name;
    this.regionClass = regionClass;
    this.source = source;
    this.gates = gates;
    this.onRederived = onRederived;
    this.value = GuardedBytes.own(first.clone());
  }

  /** A value with no source: after a flip, every read throws. */
  public static GuardedValue critical(String name, byte[] bytes, Gates gates) {
    return sourceless(name, RegionClass.CRITICAL, bytes, gates);
  }

  /** A cache that is never checked, and whose manifests say so. */
  public static GuardedValue exempt(String name, byte[] bytes) {
    return sourceless(name, RegionClass.REGENERABLE_LOSSLESS, bytes, Gates.DEFAULT);
  }

  /**
   * A value that {@code source} derives, now and again after a flip, which {@code onRederived}
   * hears of.
   */
  public static GuardedValue regenerable(
      String name, Supplier<byte[]> source, Gates gates, Consumer<BitFlipException> onRederived) {
    return new GuardedValue(
        name, RegionClass.REGENERABLE, source.get(), source, gates, onRederived);
  }

  private static GuardedValue sourceless(
      String name, RegionClass regionClass, byte[] bytes, Gates gates) {
    Supplier<byte[]> none =
        () -> {
          throw new IllegalStateException("The gates never re-derive a " + regionClass + " region");
        };
    return new GuardedValue(name, regionClass, bytes, none, gates, flip -> {});
  }

  /**
   * A copy of the value, re-derived first if it is regenerable and damaged.
   *
   * @throws BitFlipException if it is critical and damaged
   */
  public byte[] read() {
    GuardedBytes current = value;
    byte[] copy = current.unverifiedCopy();
    Manifest manifest = current.check(gates, region(), copy);
    if (manifest.directive() == Directive.PROCEED) {
      return copy;
    }
    BitFlipException flip = new BitFlipException(manifest, current.flips(name, copy));
    if (manifest.directive() != Directive.REDERIVE) {
      throw flip;
    }
    byte[] derived = source.get();
    value = GuardedBytes.own(derived.clone());
    onRederived.accept(flip);
    return derived;
  }

  /** What the gates make of the value now. Changes nothing. */
  public Manifest inspect() {
    GuardedBytes current = value;
    return current.check(gates, region(), current.unverifiedCopy());
  }

  public Region region() {
    return Region.inMemory(name, regionClass, value.size());
  }
}
