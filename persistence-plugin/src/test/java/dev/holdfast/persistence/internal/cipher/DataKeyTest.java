package dev.holdfast.persistence.internal.cipher;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.ByteBuffer;
import java.security.GeneralSecurityException;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import javax.crypto.Cipher;
import javax.crypto.KDF;
import javax.crypto.spec.GCMParameterSpec;
import javax.crypto.spec.HKDFParameterSpec;
import javax.crypto.spec.SecretKeySpec;
import org.junit.jupiter.api.Test;

class DataKeyTest {
  private static final byte[] PLAIN = "a record".getBytes(UTF_8);
  private final DataKey key = DataKey.derive(new byte[32], "store");

  @Test
  void theStoredFormatIsHkdfAndThenGcm() throws GeneralSecurityException {
    for (int use = 0; use < 3; use++) {
      byte[] stored = key.encrypt("stream", PLAIN);

      Cipher reference = Cipher.getInstance("AES/GCM/NoPadding");
      reference.init(
          Cipher.DECRYPT_MODE,
          KDF.getInstance("HKDF-SHA256")
              .deriveKey(
                  "AES",
                  HKDFParameterSpec.expandOnly(
                      new SecretKeySpec(key.bytes(), "Generic"),
                      Arrays.copyOfRange(stored, 4, 28),
                      32)),
          new GCMParameterSpec(128, new byte[12]));
      reference.updateAAD("stream".getBytes(UTF_8));
      assertThat(reference.doFinal(stored, 28, stored.length - 28)).isEqualTo(PLAIN);
    }
  }

  @Test
  void aRefusedRecordDisturbsNoOtherOnAnyThread() {
    IntStream.range(0, 2000)
        .parallel()
        .forEach(number -> {
          byte[] stored = key.encrypt("stream-" + number, PLAIN);
          assertThat(key.decrypt("another", stored)).isEmpty();
          assertThat(key.decrypt("stream-" + number, stored).orElseThrow()).isEqualTo(PLAIN);
        });
  }

  @Test
  void noSaltIsDrawnTwiceOnAnyThreadOrByAnotherNode() {
    List<DataKey> nodes = List.of(key, new DataKey(key.id(), key.bytes()));
    assertThat(
            IntStream.range(0, 2000)
                .parallel()
                .mapToObj(number ->
                    ByteBuffer.wrap(nodes.get(number % 2).encrypt("stream", PLAIN), 4, 24))
                .distinct()
                .count())
        .isEqualTo(2000);
  }
}
