package dev.holdfast.operator;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.persistence.concurrent.Futures;
import dev.holdfast.persistence.testing.Backend;
import dev.holdfast.persistence.testing.OnEachBackend;
import dev.holdfast.session.Sessions;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletionStage;
import java.util.regex.Pattern;
import org.junit.jupiter.api.io.TempDir;

/** The console's search, across agents and pages. */
class SearchTest {
  private static final Pattern ROW = Pattern.compile("<td><a href=\"session[^>]*>([^<]*)</a>");
  private static final Pattern NEXT = Pattern.compile("href=\"([^\"]*)\">Next page");

  @OnEachBackend
  void aNameIsFoundUnderEveryAgentExactlyOnce(Backend backend, @TempDir Path folder) {
    try (Shop shop = new Shop(backend.create(folder), "")) {
      List<String> all = new ArrayList<>();
      List<CompletionStage<String>> turns = new ArrayList<>();
      for (String agent : List.of("a", "a-b", "a0")) {
        Sessions<String, String> sessions =
            shop.holdfast().register(agent, String.class, String.class, (turn, request) -> request);
        for (int i = 0; i < 45; i++) {
          String name = (i % 3 == 0 ? "x" : "y") + i;
          all.add(agent + "/" + name);
          turns.add(sessions.get(name).ask("k", ""));
        }
      }
      turns.forEach(Futures::join);
      Caller console = new Caller(shop.url, Map.of("Authorization", "Bearer " + Shop.TOKEN));
      for (String typed : List.of("", "y", "a-", "a/x", "z", " Y1 ", "4")) {
        List<String> found = new ArrayList<>();
        for (Optional<String> next = Optional.of("sessions?q=" + typed.replace(" ", "+"));
            next.isPresent(); ) {
          String page = console.get("/console/" + next.get()).text();
          ROW.matcher(page).results().forEach(row -> found.add(row.group(1)));
          next =
              NEXT.matcher(page)
                  .results()
                  .findFirst()
                  .map(link -> link.group(1).replace("&amp;", "&"));
        }
        assertThat(found)
            .as(typed)
            .isEqualTo(
                all.stream()
                    .filter(id -> id.contains(typed.strip().toLowerCase(Locale.ROOT)))
                    .sorted()
                    .toList());
      }
    }
  }
}
