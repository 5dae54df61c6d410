package dev.holdfast.guard.gate;

import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** The regions of one owner at one moment. */
public record RegionMap(List<Region> regions) {
  public RegionMap {
    regions = List.copyOf(regions);
  }

  /** The region of this name whose bounds hold {@code position}. */
  public Optional<Region> at(String name, long position) {
    return regions.stream()
        .filter(r -> r.name().equals(name) && r.first() <= position && position <= r.last())
        .findFirst();
  }

  public RegionMap plus(RegionMap other) {
    return new RegionMap(Stream.concat(regions.stream(), other.regions.stream()).toList());
  }
}
