package dev.holdfast.operator.internal.console;

import static j2html.TagCreator.*;

import dev.holdfast.operator.admin.LocalAdmin;
import dev.holdfast.operator.internal.http.Exchange;
import dev.holdfast.operator.internal.http.Urls;
import dev.holdfast.session.SessionId;
import dev.holdfast.session.SessionStatus;
import dev.holdfast.session.archive.SessionSummary;
import j2html.tags.DomContent;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What needs attention, and the search. Both read a bounded page of an index. */
record ListPages(LocalAdmin admin) {
  private static final int PAGE = 50;
  private static final int SHOWN_PER_STATUS = 10;
  private static final int COUNTED = 100;
  private static final List<SessionStatus> HALTED =
      List.of(
          SessionStatus.QUARANTINED,
          SessionStatus.IN_DOUBT,
          SessionStatus.DIVERGED,
          SessionStatus.STUCK,
          SessionStatus.AWAITING_APPROVAL);

  Page attention() {
    List<DomContent> tiles = new ArrayList<>();
    List<DomContent> lists = new ArrayList<>();
    for (SessionStatus status : HALTED) {
      List<SessionSummary> found = admin.sessions(status, "", null, COUNTED);
      String all = Urls.with("sessions", "status", status.label());
      tiles.add(
          a(b(found.size() + (found.size() == COUNTED ? "+" : "")), text(Parts.words(status)))
              .withHref(all)
              .withClass(found.isEmpty() ? "plain" : Parts.tone(status)));
      if (!found.isEmpty()) {
        lists.add(
            section(
                    h2(Parts.capital(Parts.words(status))),
                    Parts.grid(
                        List.of("Session", "What it waits for", "Last record"),
                        found.stream().limit(SHOWN_PER_STATUS).toList(),
                        session ->
                            List.of(
                                Parts.sessionLink(session.id()),
                                Parts.foreign(need(session)),
                                Parts.moment(session.updatedAt()))),
                    found.size() > SHOWN_PER_STATUS
                        ? Parts.pager(a("Show all").withHref(all))
                        : Parts.NOTHING)
                .withClass(Parts.tone(status)));
      }
    }
    return Page.of(
        "Attention",
        "Needs attention",
        h1("Needs attention"),
        div().with(tiles).withClass("tiles"),
        lists.isEmpty()
            ? Parts.notice("good", "No session is waiting for a person.")
            : each(lists.stream()),
        section(h2("Store"), StorePage.health(admin.health())));
  }

  /** From the head alone: naming the call would mean loading each session. */
  private static String need(SessionSummary session) {
    return switch (session.status()) {
      case QUARANTINED -> "Repair of " + session.damage();
      case IN_DOUBT -> "Your word on whether an effect happened";
      case DIVERGED -> "Code that matches its unfinished turn";
      case STUCK -> "An end to " + session.stuckOn();
      default -> "Your yes or no";
    };
  }

  Page search(Exchange exchange) {
    SessionStatus status = exchange.status().orElse(null);
    String typed = exchange.query("q").orElse("");
    SessionId after = exchange.query("after").map(SessionId::parse).orElse(null);
    List<SessionSummary> found = find(status, typed, after);
    List<SessionSummary> page = found.stream().limit(PAGE).toList();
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
                        "Id or name starts with",
                        input().withName("q").withType("search").withValue(typed)),
                    label(
                        text("Status"),
                        select(option("any").withValue(""), each(choices)).withName("status")),
                    button("Search").withClass("main"))
                .withAction("sessions")
                .withClass("row")),
        section(
            page.isEmpty()
                ? p("No session matches.")
                : Parts.grid(
                    List.of("Session", "Status", "Records", "Last record"),
                    page,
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
                found.size() > PAGE
                    ? a("Next page")
                        .withHref(
                            Urls.with(
                                "sessions",
                                "q",
                                typed,
                                "status",
                                label,
                                "after",
                                page.get(PAGE - 1).id()))
                    : Parts.NOTHING)));
  }

  /**
   * Matches the start of the id or of the name, hopping along the index from one agent to the next.
   */
  private List<SessionSummary> find(
      @Nullable SessionStatus status, String typed, @Nullable SessionId after) {
    List<SessionSummary> found = new ArrayList<>();
    SessionId cursor = after;
    List<String> prefixes =
        typed.isEmpty()
            ? List.of("")
            : admin.agents().stream()
                .map(agent ->
                    (agent + "/").startsWith(typed)
                        ? agent + "/"
                        : typed.startsWith(agent + "/") ? typed : agent + "/" + typed)
                .toList();
    for (String prefix : prefixes) {
      if (found.size() <= PAGE && (cursor == null || cursor.toString().startsWith(prefix))) {
        found.addAll(admin.sessions(status, prefix, cursor, PAGE + 1 - found.size()));
        cursor = null;
      }
    }
    return found;
  }
}
