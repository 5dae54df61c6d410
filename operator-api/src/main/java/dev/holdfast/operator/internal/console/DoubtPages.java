package dev.holdfast.operator.internal.console;

import static j2html.TagCreator.a;
import static j2html.TagCreator.b;
import static j2html.TagCreator.button;
import static j2html.TagCreator.code;
import static j2html.TagCreator.div;
import static j2html.TagCreator.each;
import static j2html.TagCreator.h1;
import static j2html.TagCreator.h2;
import static j2html.TagCreator.input;
import static j2html.TagCreator.label;
import static j2html.TagCreator.p;
import static j2html.TagCreator.section;
import static j2html.TagCreator.text;

import dev.holdfast.operator.admin.Admin;
import dev.holdfast.operator.admin.LocalAdmin;
import dev.holdfast.operator.admin.Outcome;
import dev.holdfast.operator.internal.http.Exchange;
import dev.holdfast.operator.internal.http.Urls;
import dev.holdfast.session.SessionId;
import dev.holdfast.session.archive.HaltedCall;
import j2html.tags.DomContent;
import java.util.Arrays;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.stream.Collectors;
import org.apache.pekko.http.javadsl.model.HttpResponse;
import org.apache.pekko.http.javadsl.model.headers.RawHeader;
import org.jspecify.annotations.Nullable;

/**
 * The effects in doubt of all sessions: in groups of one tool and cause, and each group with the
 * buttons that settle it.
 */
record DoubtPages(LocalAdmin admin) {
  private static final int SESSIONS_NAMED = 3;

  Page show(Exchange exchange, Visitor visitor) {
    Admin.Halts found = find(exchange, null);
    List<HaltedCall> effects = found.calls();
    DomContent content;
    if (effects.isEmpty()) {
      content =
          section(
              p(
                  "No effect is in doubt"
                      + (exchange.query("tool").isPresent() ? " for this tool and cause." : ".")));
    } else {
      content =
          exchange.query("tool").isPresent()
              ? group(exchange, visitor, effects)
              : section(groups(effects));
    }
    return Page.of(
        "Attention",
        "Effects in doubt",
        h1("Effects in doubt"),
        told(exchange, "settled", "ask", "Settled %s."),
        told(
            exchange,
            "resent",
            "ask",
            "Released %s to be sent again. Any that get no result come back here."),
        told(
            exchange,
            "unsettled",
            "warn",
            "Could not settle %s. They had changed since the page was loaded, or their session did not answer."),
        found.next() == null
            ? Parts.NOTHING
            : Parts.notice(
                "warn",
                "These are the first "
                    + Parts.count(effects.size(), "effect")
                    + ". The rest show once they are settled."),
        content);
  }

  private static DomContent told(Exchange exchange, String count, String tone, String words) {
    return exchange
        .number(count, 0, Integer.MAX_VALUE)
        .filter(number -> number > 0)
        .map(number -> Parts.notice(tone, words.replace("%s", Parts.count(number, "effect"))))
        .orElse(Parts.NOTHING);
  }

  /** All keys of a group, one a line, to check against the receiver. */
  HttpResponse keys(Exchange exchange) {
    StringBuilder keys = new StringBuilder();
    SessionId after = null;
    do {
      Admin.Halts page = find(exchange, after);
      page.calls().forEach(effect -> keys.append(effect.key()).append('\n'));
      after = page.next();
    } while (after != null);
    return HttpResponse.create()
        .withEntity(keys.toString())
        .addHeader(RawHeader.create("Content-Disposition", "attachment; filename=\"keys.txt\""));
  }

  private Admin.Halts find(Exchange exchange, @Nullable SessionId after) {
    return admin.doubts(
        exchange.query("tool").orElse(null), exchange.query("cause").orElse(null), after);
  }

  /** The group that has waited longest comes first. */
  static DomContent groups(List<HaltedCall> effects) {
    List<List<HaltedCall>> groups =
        List.copyOf(
            effects.stream()
                .sorted(Comparator.comparing(HaltedCall::since))
                .collect(
                    Collectors.groupingBy(
                        effect -> Arrays.asList(effect.tool(), effect.cause()),
                        LinkedHashMap::new,
                        Collectors.toList()))
                .values());
    return Parts.grid(
        List.of("Tool", "Why", "Since"),
        groups,
        group -> {
          HaltedCall oldest = group.getFirst();
          return List.of(
              a(b(Parts.foreign(oldest.tool())), text(": " + Parts.count(group.size(), "effect")))
                  .withHref(Urls.with("doubts", "tool", oldest.tool(), "cause", oldest.cause())),
              each(
                  Parts.foreign(oldest.cause()),
                  group.size() > SESSIONS_NAMED
                      ? Parts.NOTHING
                      : each(group, effect -> div(Parts.sessionLink(effect.session())))),
              Parts.age(oldest.since()));
        });
  }

  private static DomContent group(Exchange exchange, Visitor visitor, List<HaltedCall> effects) {
    String tool = exchange.query("tool").orElse("");
    String cause = exchange.query("cause").orElse(null);
    DomContent rows =
        Parts.grid(
            List.of("Session", "Key and input", "Since"),
            effects,
            effect ->
                List.of(
                    each(
                        visitor.may(Action.SETTLE)
                            ? input()
                                .withType("checkbox")
                                .withName("effect")
                                .withValue(
                                    effect.call() + " " + Urls.segment(effect.session().toString()))
                                .isChecked()
                                .attr("aria-label", "Settle this one")
                            : Parts.NOTHING,
                        Parts.sessionLink(effect.session())),
                    each(code(effect.key()), div(Parts.foreign(effect.input())).withClass("soft")),
                    Parts.age(effect.since())));
    return section(
            h2(Parts.foreign(tool), text(": " + Parts.count(effects.size(), "effect"))),
            p(Parts.foreign(cause)),
            p(
                a("Download their keys").withHref(Urls.with("keys", "tool", tool, "cause", cause)),
                text(
                    " and ask the receiver about them. Your choice holds for each effect that is ticked.")),
            visitor.may(Action.SETTLE)
                ? visitor.post(
                    Action.SETTLE,
                    Parts.NO_DEFAULT_BUTTON,
                    each(
                        List.of(Outcome.values()),
                        outcome -> div(choice(outcome)).withClass("choice")),
                    rows)
                : each(visitor.unless(Action.SETTLE), rows))
        .withClass("warn");
  }

  /** The effect that a ticked box names. */
  static Admin.Effect effectOf(String box) {
    int space = box.indexOf(' ');
    return new Admin.Effect(
        SessionId.parse(Urls.fromSegment(box.substring(space + 1))),
        box.substring(0, Math.max(0, space)));
  }

  /** One way to settle an effect: what to type or to know, and its button. */
  static DomContent choice(Outcome outcome) {
    return each(
        switch (outcome) {
          case DONE -> Parts.field("The result that the agent gets, as words or JSON", "result");
          case FAILED -> Parts.field("The reason that the agent gets", "reason");
          case NOT_PERFORMED ->
              label("The receiver has no trace of it. If it is then cleanly refused, it fails");
          case RETRY ->
              label(
                  "Safe if the receiver honours the key. It stays in doubt until it gives a result");
        },
        button(
                switch (outcome) {
                  case DONE -> "It happened";
                  case FAILED -> "It failed";
                  case NOT_PERFORMED -> "It never arrived: send it";
                  case RETRY -> "Send it again";
                })
            .withName("outcome")
            .withValue(outcome.label()));
  }
}
