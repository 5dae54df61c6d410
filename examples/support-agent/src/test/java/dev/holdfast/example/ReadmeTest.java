package dev.holdfast.example;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** The README's difference is that between the two versions of the agent. */
class ReadmeTest {
  @Test
  void itShowsEveryChangedLineAndThoseAreUnderTwenty() throws IOException {
    List<String> durable = code("src/main/java/dev/holdfast/example/Support.java");
    List<String> plain = code("src/test/java/dev/holdfast/plain/Support.java");
    List<String> changed =
        Stream.concat(
                without(durable, plain).map(line -> "+" + line),
                without(plain, durable).map(line -> "-" + line))
            .toList();

    assertThat(
            Files.readString(Path.of("README.md"))
                .lines()
                .filter(line -> line.matches("[-+]  .*"))
                .map(line -> line.charAt(0) + line.substring(1).strip()))
        .containsExactlyInAnyOrderElementsOf(changed)
        .hasSizeBetween(1, 19);
  }

  private static Stream<String> without(List<String> lines, List<String> others) {
    List<String> left = new ArrayList<>(lines);
    others.forEach(left::remove);
    return left.stream();
  }

  private static List<String> code(String file) throws IOException {
    return Files.readString(Path.of(file))
        .lines()
        .map(String::strip)
        .filter(line -> !line.matches("|(import|package) .*"))
        .toList();
  }
}
