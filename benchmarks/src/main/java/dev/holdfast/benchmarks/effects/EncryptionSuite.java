package dev.holdfast.benchmarks.effects;

import dev.holdfast.benchmarks.Run;
import dev.holdfast.benchmarks.Suite;
import java.security.SecureRandom;
import java.util.Base64;

/** The same effects on a store with a key, and on one without. */
public final class EncryptionSuite implements Suite {
  @Override
  public void measure(Run run) throws Exception {
    byte[] key = new byte[32];
    new SecureRandom().nextBytes(key);
    try (Runner plain = new HoldfastRunner(run.postgres());
        Runner encrypted =
            new HoldfastRunner(
                run.postgres(),
                "holdfast.store.encryption-key = \""
                    + Base64.getEncoder().encodeToString(key)
                    + "\"")) {
      Side.warmUp(run, plain, 20);
      Side.warmUp(run, encrypted, 20);
      for (int clients : EffectsSuite.CLIENTS) {
        EffectsSuite.compare(run, "encrypted-" + clients, "-plain", clients, encrypted, plain);
      }
    }
  }
}
