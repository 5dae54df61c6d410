package dev.holdfast.persistence.internal.lease;

import dev.holdfast.persistence.spi.Shares;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;

/** The shares on an embedded database, which only one process can have open. */
public final class LocalShares implements Shares {
  private final Map<String, Share> own = new ConcurrentHashMap<>();

  @Override
  public void update(
      String limit, long process, Duration lasts, Function<List<Share>, Share> decide) {
    Share share = decide.apply(List.of());
    own.compute(limit, (name, before) -> share.held() > 0 || share.waiting() > 0 ? share : null);
  }

  @Override
  public List<Share> all() {
    return List.copyOf(own.values());
  }
}
