package dev.holdfast.session.internal.turn;

import dev.holdfast.session.internal.record.Positions;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The effects that a turn has done, so that its failure can name those that nothing undid. */
final class DoneEffects {
  private static final int MAX_NAMED = 100;

  private final long turn;

  /** Names by position. A compensation takes its effect out, and puts it back if it fails. */
  private final ConcurrentSkipListMap<String, String> standing =
      new ConcurrentSkipListMap<>(Positions::compare);

  DoneEffects(long turn) {
    this.turn = turn;
  }

  void add(String position, String name) {
    standing.put(position, name);
  }

  /**
   * A compensation counts as undoing the latest effect of its line, before {@code position}, that
   * has none.
   */
  Optional<Map.Entry<String, String>> takeLatest(String position) {
    return Optional.ofNullable(standing.lowerEntry(position))
        .filter(effect ->
            effect.getKey().startsWith(Positions.line(position))
                && standing.remove(effect.getKey()) != null);
  }

  /** Null if there are none. */
  @Nullable List<String> names() {
    int more = standing.size() - MAX_NAMED;
    return standing.isEmpty()
        ? null
        : Stream.concat(
                standing.entrySet().stream()
                    .limit(MAX_NAMED)
                    .map(effect -> turn + "." + effect.getKey() + " " + effect.getValue()),
                more > 0 ? Stream.of("and " + more + " more") : Stream.empty())
            .toList();
  }
}
