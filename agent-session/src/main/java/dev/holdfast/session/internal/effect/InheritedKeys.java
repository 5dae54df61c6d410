package dev.holdfast.session.internal.effect;

import dev.holdfast.session.internal.fold.SessionState;
import dev.holdfast.session.internal.json.Json;
import dev.holdfast.session.internal.state.Keys;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;

/**
 * The keys under which a fork's damaged parent may have made effects, as one run of a turn takes
 * them over.
 */
public final class InheritedKeys {
  private final SessionState state;
  private final String storeId;
  private final Set<String> takenNow = ConcurrentHashMap.newKeySet();
  private volatile boolean none;

  public InheritedKeys(SessionState state, String storeId) {
    this.state = state;
    this.storeId = storeId;
  }

  /** A key that this effect may have had, and which the fork has not taken over yet. */
  public Optional<String> take(long turn, String position, String name, Json arguments) {
    byte[] lostTurns = none ? null : state.chunk(Keys.LOST_TURNS);
    if (lostTurns == null) {
      none = true;
      return Optional.empty();
    }
    Stream<String> unrecorded =
        Forks.read(lostTurns, Forks.LOST).stream()
            .filter(range -> range.first() <= turn && turn <= range.last())
            .map(range -> EffectKeys.of(storeId, range.session(), turn, position, name, arguments));
    List<String> recorded =
        Forks.read(state.chunk(Keys.carried(EffectKeys.fingerprint(name, arguments))), Forks.KEYS);
    for (String key : Stream.concat(recorded.stream(), unrecorded).toList()) {
      if (state.chunk(Keys.taken(key)) == null && takenNow.add(key)) {
        return Optional.of(key);
      }
    }
    return Optional.empty();
  }
}
