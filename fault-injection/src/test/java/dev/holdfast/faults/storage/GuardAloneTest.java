package dev.holdfast.faults.storage;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.guard.attribution.Attribution;
import dev.holdfast.guard.attribution.Flip;
import dev.holdfast.guard.attribution.SearchBudget;
import dev.holdfast.guard.seal.FieldWriter;
import dev.holdfast.guard.seal.Link;
import dev.holdfast.guard.seal.Sealed;
import dev.holdfast.guard.seal.Sealer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;

class GuardAloneTest {
  @Test
  void theDocumentedExampleRestoresTheAmount() {
    Sealer sealer = Sealer.plain();
    byte[] stored = sealer.seal(Link.ORIGIN, new FieldWriter(64).number(1000)).bytes();
    stored[52] ^= 16; // 1000 is now 1016

    Sealed damaged = Sealed.of(stored);
    Sealed original = Attribution.restore(damaged, sealer, SearchBudget.DEFAULT).orElseThrow();
    long amount = original.fields().number(); // 1000
    List<Flip> flips =
        Attribution.flips(original, damaged, List.of("amount")); // amount byte 7 bit 4

    assertThat(List.of(damaged.fields().number(), amount)).containsExactly(1016L, 1000L);
    assertThat(flips).singleElement().hasToString("amount byte 7 bit 4");
  }

  @Test
  void theDocsShowThatExample() throws IOException {
    Matcher example =
        Pattern.compile("(?s)```java(.*?)```")
            .matcher(Files.readString(Path.of("../docs/integrity.md")));
    assertThat(example.find()).isTrue();
    assertThat(
            Files.readString(
                Path.of("src/test/java", getClass().getName().replace('.', '/') + ".java")))
        .containsIgnoringWhitespaces(example.group(1));
  }
}
