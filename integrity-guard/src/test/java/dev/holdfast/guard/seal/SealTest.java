package dev.holdfast.guard.seal;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.Random;
import org.junit.jupiter.api.Test;

class SealTest {
  private final Sealer sealer = Sealer.plain();

  private static FieldWriter fields(String text) {
    return new FieldWriter(0).text(text).number(7).bytes(null);
  }

  @Test
  void crcIsCrc64Xz() {
    assertThat(Crc64.of("123456789".getBytes(UTF_8))).isEqualTo(0x995DC9BBDF1939FAL);
  }

  @Test
  void crcAgreesWithXzForJavaAtEveryLengthAndAlignment() {
    byte[] bytes = new byte[300];
    new Random(1).nextBytes(bytes);
    for (int offset = 0; offset < 17; offset++) {
      for (int length = 0; offset + length <= bytes.length; length++) {
        org.tukaani.xz.check.CRC64 reference = new org.tukaani.xz.check.CRC64();
        reference.update(bytes, offset, length);
        assertThat(Crc64.of(bytes, offset, length))
            .isEqualTo(
                ByteBuffer.wrap(reference.finish()).order(ByteOrder.LITTLE_ENDIAN).getLong());
      }
    }
  }

  @Test
  void theStoredFormatIsPinned() {
    assertThat(
            HexFormat.of()
                .formatHex(sealer.seal(new Link(6, new Hash(1, 2, 3, 4)), fields("a")).bytes()))
        .isEqualTo(
            "010000000000000006"
                + "0000000000000001000000000000000200000000000000030000000000000004"
                + "0000000161000000080000000000000007ffffffff"
                + "b6e74a89b4097c250bb186942dab2b097cedc06eb9162f0bc8198120bf6a7418"
                + "0eb0b2ac2367a0a7");
  }

  @Test
  void aRecordJoinedFromItsStoredPartsVerifies() {
    Sealed record = sealer.seal(Link.ORIGIN, fields("a"));
    assertThat(Sealed.join(fields("a"), record.seal())).isEqualTo(record);
    assertThat(sealer.verifies(record)).isTrue();
    assertThat(sealer.verifies(Sealed.join(fields("b"), record.seal()))).isFalse();
  }

  @Test
  void aMissingShortOrLongSealNeverVerifies() {
    byte[] seal = sealer.seal(Link.ORIGIN, fields("a")).seal();
    assertThat(sealer.verifies(Sealed.join(fields("a"), null))).isFalse();
    assertThat(sealer.verifies(Sealed.join(fields("a"), Arrays.copyOf(seal, 80)))).isFalse();
    assertThat(sealer.verifies(Sealed.join(fields("a"), Arrays.copyOf(seal, 82)))).isFalse();
  }

  @Test
  void movingABoundaryBetweenFieldsChangesTheHash() {
    assertThat(sealer.seal(Link.ORIGIN, new FieldWriter(0).text("ab").text("c")).hash())
        .isNotEqualTo(sealer.seal(Link.ORIGIN, new FieldWriter(0).text("a").text("bc")).hash());
  }

  @Test
  void onlyTheKeyMakesAKeyedSeal() {
    Sealer keyed = Sealer.keyed("one key".getBytes(UTF_8));
    assertThat(keyed.verifies(keyed.seal(Link.ORIGIN, fields("a")))).isTrue();
    assertThat(keyed.verifies(sealer.seal(Link.ORIGIN, fields("a")))).isFalse();
    assertThat(
            keyed.verifies(Sealer.keyed("another".getBytes(UTF_8)).seal(Link.ORIGIN, fields("a"))))
        .isFalse();
  }

  @Test
  void aChainTellsAGapFromAnotherHistory() {
    Link first = new Link(1, sealer.seal(Link.ORIGIN, fields("a")).hash());
    Sealed second = sealer.seal(first, fields("b"));
    Link otherFirst = new Link(1, sealer.seal(Link.ORIGIN, fields("x")).hash());
    assertThat(first.joint(second.previous())).isEqualTo(Link.Joint.WHOLE);
    assertThat(Link.ORIGIN.joint(second.previous())).isEqualTo(Link.Joint.GAP);
    assertThat(otherFirst.joint(second.previous())).isEqualTo(Link.Joint.BROKEN);
  }
}
