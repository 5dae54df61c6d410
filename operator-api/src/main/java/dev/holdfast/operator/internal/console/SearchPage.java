package dev.holdfast.operator.internal.console;

import static j2html.TagCreator.button;
import static j2html.TagCreator.each;
import static j2html.TagCreator.form;
import static j2html.TagCreator.h1;
import static j2html.TagCreator.input;
import static j2html.TagCreator.label;
import static j2html.TagCreator.option;
import static j2html.TagCreator.p;
import static j2html.TagCreator.section;
import static j2html.TagCreator.select;
import static j2html.TagCreator.text;

import dev.holdfast.operator.admin.LocalAdmin;
import dev.holdfast.operator.internal.http.Exchange;
import dev.holdfast.operator.internal.http.Urls;
import dev.holdfast.session.SessionId;
import dev.holdfast.session.SessionStatus;
import dev.holdfast.session.archive.SessionSummary;
import j2html.tags.DomContent;
import java.text.Normalizer;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Finds sessions by any part of their id, in any letter case. */
record SearchPage(LocalAdmin admin) {
  private static final int PAGE = 50;
  private static final int READ_AT_ONCE = 500;

  /** No index finds the middle of a name, so one request reads no more heads than this. */
  private static final int MAX_READ = 100_000;

  /** {@code next} is where the search goes on; null at the end. */
  private record Found(List<SessionSummary> sessions, @Nullable SessionId next) {}

  Page show(Exchange exchange) {
    SessionStatus status = exchange.status().orElse(null);
    String typed = exchange.query("q").orElse("").strip();
    SessionId after = exchange.query("after").map(SessionId::parse).orElse(null);
    Found found = find(status, typed, after);
    String label = status == null ? null : status.label();
    // Tombstones have no index, so listing them would read every head.
    Stream<DomContent> choices =
        Stream.of(SessionStatus.values())
            .filter(choice -> choice != SessionStatus.ERASED)
            .map(choice ->
                option(Parts.words(choice))
                    .withValue(choice.label())
                    .withCondSelected(choice == status));
    return Page.of(
        "Sessions",
        "Sessions",
        h1("Sessions"),
        section(
            form(
                    Parts.field(
                        "Any part of its id",
                        input().withName("q").withType("search").withValue(typed)),
                    label(
                        text("Status"),
                        select(option("any").withValue(""), each(choices)).withName("status")),
                    button("Search").withClass("main"))
                .withAction("sessions")
                .withClass("row")),
        section(
            found.sessions.isEmpty()
                ? p(
                    found.next == null
                        ? "No session matches."
                        : "No match yet, and there are more sessions to search.")
                : Parts.grid(
                    List.of("Session", "Status", "Records", "Last record"),
                    found.sessions,
                    session ->
                        List.of(
                            Parts.sessionLink(session.id()),
                            Parts.badge(session.status()),
                            text(Parts.count(session.records(), "record")),
                            Parts.moment(session.updatedAt()))),
            Parts.pager(
                Parts.linkIf(
                    after != null,
                    "First page",
                    Urls.with("sessions", "q", typed, "status", label)),
                Parts.linkIf(
                    found.next != null,
                    "Next page",
                    Urls.with("sessions", "q", typed, "status", label, "after", found.next)))));
  }

  private Found find(@Nullable SessionStatus status, String typed, @Nullable SessionId after) {
    String wanted = folded(typed);
    int step = typed.isEmpty() ? PAGE + 1 : READ_AT_ONCE;
    List<SessionSummary> found = new ArrayList<>();
    SessionId cursor = after;
    for (int read = 0; read < MAX_READ; read += step) {
      List<SessionSummary> heads = admin.sessions(status, "", cursor, step);
      heads.stream()
          .filter(session -> folded(session.id().toString()).contains(wanted))
          .forEach(found::add);
      if (found.size() > PAGE) {
        return new Found(found.subList(0, PAGE), found.get(PAGE - 1).id());
      }
      if (heads.size() < step) {
        return new Found(found, null);
      }
      cursor = heads.getLast().id();
    }
    // In so large a store, the index still finds the start of an id or a name at once.
    Stream<SessionSummary> starting =
        after != null
            ? Stream.empty()
            : Stream.concat(
                    Stream.of(typed), admin.agents().stream().map(agent -> agent + "/" + typed))
                .flatMap(prefix -> admin.sessions(status, prefix, null, PAGE).stream())
                .limit(PAGE);
    return new Found(Stream.concat(starting, found.stream()).distinct().toList(), cursor);
  }

  private static String folded(String text) {
    return Normalizer.normalize(text, Normalizer.Form.NFC).toLowerCase(Locale.ROOT);
  }
}
