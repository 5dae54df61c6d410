package dev.holdfast.operator.internal.console;

import static j2html.TagCreator.a;
import static j2html.TagCreator.b;
import static j2html.TagCreator.details;
import static j2html.TagCreator.div;
import static j2html.TagCreator.dl;
import static j2html.TagCreator.each;
import static j2html.TagCreator.h2;
import static j2html.TagCreator.h3;
import static j2html.TagCreator.p;
import static j2html.TagCreator.section;
import static j2html.TagCreator.summary;
import static j2html.TagCreator.text;

import com.fasterxml.jackson.databind.JsonNode;
import dev.holdfast.operator.admin.Admin;
import dev.holdfast.operator.admin.Views;
import dev.holdfast.operator.internal.http.Exchange;
import dev.holdfast.operator.internal.http.Urls;
import dev.holdfast.session.SessionId;
import dev.holdfast.session.archive.Archive;
import dev.holdfast.session.archive.ConversationLine;
import dev.holdfast.session.archive.ForkOrigin;
import dev.holdfast.session.archive.StoredSession;
import j2html.tags.DomContent;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;

/** A session as a conversation, some turns at a time. */
record ConversationView(Archive archive, StoredSession session) {
  private static final int TURNS = 10;
  private static final int MAX_RECORDS = 2000;
  private static final int MAX_CHARS = 4000;

  /** A damaged session is shown up to the damage. */
  DomContent show(Exchange exchange, Admin.Detail detail) {
    Optional<ForkOrigin> origin = archive.origin(id());
    long own = origin.map(ForkOrigin::turn).orElse(0L) + 1;
    long newest = detail.currentTurn();
    long last = Math.min(newest, exchange.number("turn", 1, Long.MAX_VALUE).orElse(newest));
    long first = Math.max(own, last - TURNS + 1);
    boolean damaged = detail.digest() == null;
    long from = damaged || first == own ? 1 : session.endOfTurn(first - 1).orElse(0L) + 1;
    long to =
        damaged
            ? archive.lastReadable(id())
            : last == newest ? detail.summary().records() : session.endOfTurn(last).orElse(0L);
    long start = Math.max(from, to - MAX_RECORDS + 1);
    Map<Long, List<ConversationLine>> turns =
        archive.conversation(id(), start, to).stream()
            .collect(
                Collectors.groupingBy(ConversationLine::turn, TreeMap::new, Collectors.toList()));
    return section(
            h2("Conversation"),
            Parts.pager(
                Parts.linkIf(!damaged && first > own, "Earlier turns", at(first - 1)),
                a("Records").withHref(Urls.with("records", "id", id()))),
            origin.map(ConversationView::origin).orElse(Parts.NOTHING),
            start > from
                ? p("Only the last "
                        + Parts.count(MAX_RECORDS, "record")
                        + " of these turns are shown here.")
                    .withClass("soft")
                : Parts.NOTHING,
            each(turns.entrySet().stream().map(turn -> turn(turn.getKey(), turn.getValue()))),
            damaged
                ? p("Nothing past the damage is shown while the session is quarantined.")
                    .withClass("soft")
                : Parts.NOTHING,
            Parts.pager(Parts.linkIf(last < newest, "Later turns", at(last + TURNS))))
        .withId("conversation");
  }

  private SessionId id() {
    return session.summary().id();
  }

  private String at(long turn) {
    return Urls.with("session", "id", id(), "turn", turn) + "#conversation";
  }

  private static DomContent origin(ForkOrigin origin) {
    return p(
        text("Forked by "),
        Parts.foreign(origin.operator()),
        text(" at "),
        Parts.moment(origin.at()),
        text(". Its turns up to " + origin.turn() + " are in "),
        a(Parts.foreign(origin.parent()))
            .withHref(
                Urls.with("session", "id", origin.parent(), "turn", Math.max(1, origin.turn()))),
        text("."));
  }

  private DomContent turn(long number, List<ConversationLine> lines) {
    long in = lines.stream().mapToLong(line -> line.tokens().inputTokens()).sum();
    long out = lines.stream().mapToLong(line -> line.tokens().outputTokens()).sum();
    // A model's last words are the reply, and are shown once.
    Set<JsonNode> replies =
        lines.stream()
            .filter(line -> line.kind() == ConversationLine.Kind.REPLY)
            .map(ConversationLine::output)
            .collect(Collectors.toSet());
    return div(
            h3(
                text(number == 0 ? "Before the first turn " : "Turn " + number + " "),
                Parts.moment(lines.getFirst().at()),
                in + out == 0 ? Parts.NOTHING : Parts.soft(" · " + tokens(in, out))),
            each(
                lines,
                line ->
                    switch (line.kind()) {
                      case REQUEST -> message("request", line, "Request", line.input());
                      case REPLY ->
                          message(
                              line.state() == ConversationLine.State.FAILED ? "reply bad" : "reply",
                              line,
                              line.state() == ConversationLine.State.FAILED
                                  ? "The turn " + line.outcome()
                                  : "Reply",
                              line.output());
                      case MODEL ->
                          line.state() != ConversationLine.State.DONE || line.attempts() > 1
                              ? call(line)
                              : replies.contains(line.output()) || line.output().asText().isBlank()
                                  ? Parts.NOTHING
                                  : message("reply", line, "Model", line.output());
                      case NOTE ->
                          div(
                                  Parts.foreign(Parts.capital(line.name())),
                                  link(line, " · open "),
                                  ValueView.of(line.output(), MAX_CHARS))
                              .withClass("note");
                      case STEP, EFFECT, APPROVAL, CHILD, WAIT -> call(line);
                    }))
        .withClass("turn");
  }

  static String tokens(long in, long out) {
    return Parts.count(in, "token") + String.format(Locale.ROOT, " in, %,d out", out);
  }

  private DomContent message(String style, ConversationLine line, String who, JsonNode value) {
    return div(
            div(
                a(Parts.foreign(who)).withHref(record(line)).withClass("soft"),
                link(line, " from ")),
            ValueView.of(value, MAX_CHARS))
        .withClass("message " + style);
  }

  private DomContent call(ConversationLine line) {
    String tone =
        switch (line.state()) {
          case OPEN -> "ask";
          case DONE -> line.kind() == ConversationLine.Kind.STEP ? "plain" : "good";
          case IN_DOUBT -> "warn";
          case FAILED -> "bad";
        };
    boolean declined =
        line.kind() == ConversationLine.Kind.APPROVAL
            && line.state() == ConversationLine.State.FAILED;
    return details(
            summary(
                Parts.soft(Parts.words(line.kind()) + " "),
                line.session() == null ? b(Parts.foreign(line.name())) : link(line, ""),
                text(" "),
                Parts.badge(tone, Views.printable(line.outcome())),
                Parts.soft(
                    (declined ? " so it did not run" : "")
                        + (line.attempts() > 1
                            ? " · " + Parts.count(line.attempts(), "attempt")
                            : ""))),
            dl(
                line.input().isNull()
                    ? Parts.NOTHING
                    : Parts.fact("Input", ValueView.of(line.input(), MAX_CHARS)),
                line.output().isNull()
                    ? Parts.NOTHING
                    : Parts.fact(
                        line.kind() == ConversationLine.Kind.APPROVAL ? "Comment" : "Result",
                        ValueView.of(line.output(), MAX_CHARS))),
            a("Its records").withHref(Urls.with("records", "id", id(), "from", line.sequence())))
        .withClass("call");
  }

  private static DomContent link(ConversationLine line, String before) {
    SessionId other = line.session();
    return other == null ? Parts.NOTHING : each(Parts.soft(before), Parts.sessionLink(other));
  }

  private String record(ConversationLine line) {
    return Urls.with("record", "id", id(), "number", line.sequence());
  }
}
