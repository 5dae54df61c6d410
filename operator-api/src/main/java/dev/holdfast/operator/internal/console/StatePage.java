package dev.holdfast.operator.internal.console;

import static j2html.TagCreator.*;

import com.fasterxml.jackson.databind.JsonNode;
import dev.holdfast.operator.admin.LocalAdmin;
import dev.holdfast.operator.admin.Views;
import dev.holdfast.operator.internal.http.Exchange;
import dev.holdfast.operator.internal.http.Urls;
import dev.holdfast.session.SessionId;
import dev.holdfast.session.StateView;
import dev.holdfast.session.archive.ForkOrigin;
import dev.holdfast.session.archive.StateAt;
import j2html.tags.DomContent;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/** A session's state after any turn. */
record StatePage(LocalAdmin admin, SessionId id) {
  private static final int PAGE = 50;
  private static final int VALUE_CHARS = 10_000;

  Page show(Exchange exchange) {
    Long turn = exchange.number("turn", 1, Long.MAX_VALUE).orElse(null);
    Optional<ForkOrigin> inherited =
        admin.archive().origin(id).filter(origin -> turn != null && turn < origin.turn());
    if (inherited.isPresent()) {
      return new StatePage(admin, inherited.get().parent()).show(exchange);
    }
    StateAt at = admin.stateAfterTurn(id, turn);
    int skip = exchange.number("skip", 0, Integer.MAX_VALUE - PAGE).orElse(0L).intValue();
    StateView state = at.state();
    List<DomContent> parts = new ArrayList<>();
    int longest = state.keys().size();
    if (longest > skip) {
      parts.add(
          section(
              h2("Values"),
              dl(
                  each(
                      state.keys().stream()
                          .skip(skip)
                          .limit(PAGE)
                          .map(key ->
                              Parts.fact(
                                  Views.printable(key),
                                  Parts.value(
                                      state.get(key, JsonNode.class).orElse(Views.JSON.nullNode()),
                                      VALUE_CHARS)))))));
    }
    for (String name : state.listNames()) {
      List<JsonNode> list = state.list(name, JsonNode.class);
      longest = Math.max(longest, list.size());
      parts.add(
          section(
              h2(Parts.foreign(name), Parts.soft(" · " + Parts.count(list.size(), "element"))),
              ol(each(
                      IntStream.range(skip, Math.min(list.size(), skip + PAGE))
                          .mapToObj(index ->
                              li(
                                  Parts.soft("" + index),
                                  Parts.value(list.get(index), VALUE_CHARS)))))
                  .withClass("timeline")));
    }
    return Page.of(
        "Sessions",
        "State of " + id,
        h1(text("State of "), Parts.sessionLink(id), text(" after turn " + at.turns())),
        section(
            dl(Parts.fact("Digest", code(state.digest()))),
            form(
                    Visitor.hidden("id", id),
                    Parts.field(
                        "After turn",
                        input()
                            .withName("turn")
                            .withType("number")
                            .attr("min", 1)
                            .withValue("" + at.turns())),
                    button("Show"))
                .withAction("state")
                .withClass("row")),
        parts.isEmpty() ? section(p("The state is empty.")) : each(parts.stream()),
        Parts.pager(
            Parts.linkIf(skip > 0, "Earlier", from(at, Math.max(0, skip - PAGE))),
            Parts.linkIf(skip + PAGE < longest, "Later", from(at, skip + PAGE)),
            Parts.linkIf(skip + PAGE < longest, "Latest", from(at, longest - PAGE))));
  }

  private String from(StateAt at, int skip) {
    return Urls.with("state", "id", id, "turn", at.turns(), "skip", skip);
  }
}
