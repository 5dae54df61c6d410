package dev.holdfast.guard.gate;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.guard.seal.Hash;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class GatesTest {
  @ParameterizedTest
  @CsvSource({
    "true,  MEMORY,  CRITICAL,             2, HARDWARE_ECC_TRUSTED, PROCEED",
    "true,  STORAGE, CRITICAL,             2, BIT_FLIP_DETECTED,    QUARANTINE_AND_HALT",
    "false, MEMORY,  REGENERABLE_LOSSLESS, 2, NOT_CHECKED,          PROCEED",
    "false, MEMORY,  CRITICAL,              , BIT_FLIP_DETECTED,    HALT",
    "false, MEMORY,  REGENERABLE,           , BIT_FLIP_DETECTED,    REDERIVE",
    "false, STORAGE, REGENERABLE,          2, BIT_FLIP_DETECTED,    REDERIVE",
    "false, MEMORY,  CRITICAL,             2, BIT_FLIP_DETECTED,    QUARANTINE_AND_HALT",
    "false, MEMORY,  CRITICAL,             1, INTEGRITY_VERIFIED,   PROCEED"
  })
  void theFirstMatchingGateDecides(
      boolean ecc,
      Region.Medium medium,
      RegionClass regionClass,
      Long stored,
      Verdict verdict,
      Directive directive) {
    Manifest manifest =
        new Gates(ecc).decide(new Region("r", medium, regionClass, 0, 9), stored, () -> 1);
    assertThat(manifest.verdict()).isEqualTo(verdict);
    assertThat(manifest.directive()).isEqualTo(directive);
  }

  @Test
  void aManifestsHashFollowsItsContent() {
    Region region = Region.inMemory("r", RegionClass.CRITICAL, 10);
    Hash verified = Gates.DEFAULT.decide(region, 1L, () -> 1).hash();
    assertThat(Gates.DEFAULT.decide(region, 1L, () -> 1).hash()).isEqualTo(verified);
    assertThat(Gates.DEFAULT.decide(region, 1L, () -> 2).hash()).isNotEqualTo(verified);
  }

  @Test
  void aRegionMapFindsARegionByItsBounds() {
    Region events = new Region("event", Region.Medium.STORAGE, RegionClass.CRITICAL, 5, 9);
    RegionMap map = new RegionMap(List.of(events));
    assertThat(map.at("event", 9)).contains(events);
    assertThat(map.at("event", 4)).isEmpty();
  }
}
