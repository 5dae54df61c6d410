package dev.holdfast.session;

import com.fasterxml.jackson.core.type.TypeReference;
import java.util.List;
import java.util.Optional;
import java.util.SortedSet;

/** A session's keyed values and lists. Each read is verified, and gives a fresh object. */
public interface StateView {
  <T> Optional<T> get(String key, Class<T> type);

  <T> Optional<T> get(String key, TypeReference<T> type);

  /**
   * A list as it is now; empty if there is none. Elements are decoded as they are read. As the
   * input of a step it counts as its digest, so passing a long history costs nothing.
   */
  <T> List<T> list(String name, Class<T> elementType);

  SortedSet<String> keys();

  SortedSet<String> listNames();

  /** A SHA-256 that depends on the content alone, and on what was trimmed from its lists. */
  String digest();
}
