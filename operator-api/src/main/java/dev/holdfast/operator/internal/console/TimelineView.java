package dev.holdfast.operator.internal.console;

import static j2html.TagCreator.*;
import static j2html.TagCreator.code;
import static j2html.TagCreator.dl;

import dev.holdfast.operator.admin.Admin;
import dev.holdfast.operator.admin.LocalAdmin;
import dev.holdfast.operator.internal.http.Exchange;
import dev.holdfast.operator.internal.http.Urls;
import dev.holdfast.persistence.SnapshotInfo;
import dev.holdfast.session.SessionException;
import dev.holdfast.session.SessionId;
import dev.holdfast.session.archive.TimelineEntry;
import j2html.tags.DomContent;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** A session's records, a page at a time. */
record TimelineView(LocalAdmin admin, SessionId id) {
  private static final int PAGE = 50;
  private static final int EXCERPT_CHARS = 600;

  /** Where each type of entry keeps what a person wants to read. */
  private static final List<String> VALUES =
      List.of(
          "/request",
          "/result/value",
          "/result/failure/message",
          "/result/unusable/message",
          "/failure/message",
          "/value",
          "/reason",
          "/input");

  /**
   * Opens at the newest records, or for a damaged session at the first, since it can be read only
   * up to the damage.
   */
  Page page(Exchange exchange) {
    Admin.Detail detail = admin.detail(id);
    boolean damaged = detail.digest() == null;
    long records = detail.summary().records();
    long newest = Math.max(1, records - PAGE + 1);
    long from = exchange.number("from", 1, Long.MAX_VALUE - PAGE).orElse(damaged ? 1 : newest);
    List<TimelineEntry> entries = admin.timeline(id, from, from + PAGE - 1);
    long last = entries.isEmpty() ? from - 1 : entries.getLast().sequence();
    boolean more = damaged ? last == from + PAGE - 1 : last < records;
    Map<Long, SnapshotInfo> snapshots =
        detail.snapshots().stream()
            .collect(Collectors.toMap(SnapshotInfo::sequence, snapshot -> snapshot));
    DomContent pager =
        Parts.pager(
            Parts.linkIf(from > 1, "First", at(1)),
            Parts.linkIf(from > 1, "Earlier", at(Math.max(1, from - PAGE))),
            Parts.linkIf(more, "Later", at(last + 1)),
            Parts.linkIf(more && !damaged, "Latest", at(newest)));
    return Page.of(
        "Sessions",
        "Records of " + id,
        h1(text("Records of "), Parts.sessionLink(id)),
        section(
            h2(
                text("Timeline"),
                entries.isEmpty()
                    ? Parts.NOTHING
                    : Parts.soft(" · records " + from + " to " + last)),
            pager,
            ol(each(entries, entry -> item(entry, snapshots.get(entry.sequence()), damaged)))
                .withClass("timeline"),
            damaged && !more
                ? p("Nothing after record " + last + " is shown while the session is quarantined.")
                    .withClass("soft")
                : Parts.NOTHING,
            detail.digest() == null
                ? Parts.NOTHING
                : dl(Parts.fact("State digest", code(detail.digest()))),
            pager));
  }

  Page record(Exchange exchange) {
    long sequence = exchange.number("number", 1, Long.MAX_VALUE).orElse(1L);
    List<TimelineEntry> entries = admin.timeline(id, sequence, sequence);
    if (entries.isEmpty()) {
      throw new SessionException.NotFound("Session " + id + " has no readable record " + sequence);
    }
    return Page.of(
        "Sessions",
        "Record " + sequence,
        h1(text("Record " + sequence + " of "), Parts.sessionLink(id)),
        each(
            entries,
            entry ->
                section(
                    h2(Parts.foreign(entry.summary())),
                    Parts.moment(entry.at()),
                    Parts.value(entry.content(), Integer.MAX_VALUE))));
  }

  private String at(long from) {
    return Urls.with("records", "id", id, "from", from);
  }

  private DomContent item(TimelineEntry entry, @Nullable SnapshotInfo snapshot, boolean damaged) {
    boolean ends = entry.type().equals("end");
    String style =
        switch (entry.type()) {
          case "turn" -> "turn";
          case "doubt", "retry", "aside" -> "warn";

          default -> entry.content().path("result").hasNonNull("failure") ? "bad" : "";
        };
    return li(
            a("" + entry.sequence())
                .withHref(Urls.with("record", "id", id, "number", entry.sequence()))
                .withClass("soft")
                .withTitle("The whole record"),
            div(
                b(Parts.foreign(entry.summary())),
                text(" "),
                entry.content().has("operator") ? Parts.badge("ask", "operator") : Parts.NOTHING,
                Parts.linkIf(
                    ends && !damaged,
                    "View state",
                    Urls.with("state", "id", id, "turn", entry.turn())),
                text(" "),
                ends && snapshot != null
                    ? Parts.badge(
                        "good",
                        (snapshot.parent() == null ? "base" : "delta")
                            + " snapshot, "
                            + Parts.count(snapshot.bytes(), "byte"))
                    : Parts.NOTHING),
            Parts.moment(entry.at()),
            VALUES.stream()
                .map(entry.content()::at)
                .filter(value -> !value.isMissingNode() && !value.isNull())
                .findFirst()
                .map(value -> Parts.value(value, EXCERPT_CHARS))
                .orElse(Parts.NOTHING))
        .withCondClass(!style.isEmpty(), style);
  }
}
