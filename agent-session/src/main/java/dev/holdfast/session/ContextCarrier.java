package dev.holdfast.session;

import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Takes values, such as a principal or a tenant, from the thread that sends a request. They are
 * stored with it, and restored round its turn's code, tools and branches, also after a crash.
 * Children get them too. Give it to {@link HoldfastSetup#withContext}.
 */
public interface ContextCarrier {
  /** Adds this thread's values. They are stored as they are, so leave secrets out. */
  void capture(Map<String, String> values);

  /**
   * Runs {@code work} on this thread with the stored values in place. A value that is missing must
   * be unset.
   */
  <T> T restore(Map<String, String> values, Callable<T> work) throws Exception;

  static ContextCarrier of(String name, ThreadLocal<@Nullable String> holder) {
    return of(name, holder::get, holder::set);
  }

  /** For a holder with a getter and a setter, both of this thread's value. */
  static ContextCarrier of(
      String name, Supplier<@Nullable String> getter, Consumer<@Nullable String> setter) {
    return new ContextCarrier() {
      @Override
      public void capture(Map<String, String> values) {
        Optional.ofNullable(getter.get()).ifPresent(value -> values.put(name, value));
      }

      @Override
      public <T> T restore(Map<String, String> values, Callable<T> work) throws Exception {
        String before = getter.get();
        setter.accept(values.get(name));
        try {
          return work.call();
        } finally {
          setter.accept(before);
        }
      }
    };
  }

  static ContextCarrier of(String name, ScopedValue<String> holder) {
    return new ContextCarrier() {
      @Override
      public void capture(Map<String, String> values) {
        if (holder.isBound()) {
          Optional.ofNullable(holder.get()).ifPresent(value -> values.put(name, value));
        }
      }

      @Override
      public <T> T restore(Map<String, String> values, Callable<T> work) throws Exception {
        // A scoped value cannot be unbound, so one from further out is hidden by null.
        return values.containsKey(name) || holder.isBound()
            ? ScopedValue.where(holder, values.get(name)).call(work::call)
            : work.call();
      }
    };
  }
}
