package dev.holdfast.session.internal.failure;

import java.util.ArrayList;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Reads exceptions from users' code, whose causes may form a circle and whose methods may throw.
 */
public final class Causes {
  private static final int MAX_LINKS = 100;

  private Causes() {}

  /** {@code thrown} and its causes, outermost first, each once. */
  public static List<Throwable> of(Throwable thrown) {
    Set<Throwable> seen = Collections.newSetFromMap(new IdentityHashMap<>());
    List<Throwable> chain = new ArrayList<>();
    for (Throwable link = thrown;
        link != null && chain.size() < MAX_LINKS && seen.add(link);
        link = cause(link)) {
      chain.add(link);
    }
    return chain;
  }

  /** The outermost link of this type. */
  public static <T> Optional<T> find(Throwable thrown, Class<T> type) {
    return of(thrown).stream().filter(type::isInstance).map(type::cast).findFirst();
  }

  public static String message(Throwable thrown) {
    try {
      return Objects.requireNonNullElse(thrown.getMessage(), "");
    } catch (RuntimeException e) {
      return "(getMessage threw " + e.getClass().getName() + ")";
    }
  }

  private static @Nullable Throwable cause(Throwable thrown) {
    try {
      return thrown.getCause();
    } catch (RuntimeException e) {
      return null;
    }
  }
}
