package dev.holdfast.session.internal.json;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;

class LastArrayTest {
  @Test
  void thePiecesHoldTheSameElementsWhereverTheyAreCut() throws IOException {
    byte[] json =
        Mappers.write(
            Mappers.OWN.writer(),
            Mappers.OWN
                .createObjectNode()
                .put("head", "[,\\")
                .putPOJO(
                    "all",
                    List.of("a,b", "\"],", Map.of("k", List.of(1, 2)), "\\", "€,", List.of(), 7)));
    JsonNode whole = Mappers.OWN.readTree(json);
    Set<Integer> counts = new HashSet<>();
    for (int size = 1; size <= json.length; size++) {
      List<JsonNode> pieces = new ArrayList<>();
      LastArray.split(
          json,
          size,
          piece -> pieces.add(Mappers.read(Mappers.OWN.readerFor(JsonNode.class), piece)));
      assertThat(pieces).allMatch(piece -> piece.get("head").equals(whole.get("head")));
      assertThat(pieces.stream().flatMap(piece -> piece.get("all").valueStream()))
          .containsExactlyElementsOf(whole.get("all"));
      counts.add(pieces.size());
    }
    assertThat(counts).contains(1, 7);
  }
}
