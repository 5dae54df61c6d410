package dev.holdfast.operator.admin;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import org.junit.jupiter.api.Test;

class ViewsTest {
  @Test
  void controlsReorderingMarksAndHalfPairsAreEscapedAndNothingElse() {
    for (int c :
        new int[] {0, '\n', 0x1b, 0x7f, 0x9b, 0x202a, 0x202e, 0x2066, 0x2069, 0xd83d, 0xde00}) {
      assertThat(Views.printable("a" + (char) c + "😀")).isEqualTo("a\\u%04x😀".formatted(c));
    }
    assertThat(Views.printable("é 日本語 😀 ~")).isEqualTo("é 日本語 😀 ~");
  }

  @Test
  void aLongValueReadsBackWholeWhereverItsPiecesEnd() throws IOException {
    String text = ("😀" + (char) 0x9b + "\r\nab").repeat(10_000);

    String line = Views.line(text);

    assertThat(line).doesNotContain("" + (char) 0x9b, "\n");
    assertThat(Views.JSON.readValue(line.getBytes(UTF_8), String.class)).isEqualTo(text);
  }
}
