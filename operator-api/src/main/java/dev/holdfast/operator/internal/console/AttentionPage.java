package dev.holdfast.operator.internal.console;

import static j2html.TagCreator.a;
import static j2html.TagCreator.b;
import static j2html.TagCreator.div;
import static j2html.TagCreator.each;
import static j2html.TagCreator.h1;
import static j2html.TagCreator.h2;
import static j2html.TagCreator.p;
import static j2html.TagCreator.section;
import static j2html.TagCreator.text;

import dev.holdfast.operator.admin.Admin;
import dev.holdfast.operator.admin.LocalAdmin;
import dev.holdfast.operator.internal.http.Urls;
import dev.holdfast.session.SessionStatus;
import dev.holdfast.session.archive.HaltedCall;
import dev.holdfast.session.archive.SessionSummary;
import j2html.tags.DomContent;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Comparator;
import java.util.List;
import java.util.function.Function;

/** The first page: what waits for a person, since when and why. */
record AttentionPage(LocalAdmin admin, StoreJobs jobs, FailedTurns failed) {
  private static final int REFRESH_SECONDS = 5;
  private static final int SHOWN = 20;
  private static final int COUNTED = 100;

  /**
   * One reason to wait. {@code count} is as its tile shows it, and {@code all} leads to the whole
   * list.
   */
  private record Topic(
      String name, String tone, String count, String all, boolean hasMore, DomContent list) {
    boolean isEmpty() {
      return count.equals("0");
    }
  }

  Page show() {
    List<Topic> topics =
        List.of(
            sessions(SessionStatus.QUARANTINED, session -> "Repair of " + session.damage()),
            doubts(),
            sessions(SessionStatus.DIVERGED, _ -> "Code that matches its unfinished turn"),
            sessions(SessionStatus.STUCK, session -> "An end to " + session.stuckOn()),
            sessions(
                "not hosted",
                "warn",
                SessionStatus.RUNNING,
                admin.unhosted(COUNTED),
                session -> "A node that hosts the agent " + session.id().agent()),
            approvals());
    int failures = failed.latest().size();
    return Page.of(
            "Attention",
            "Needs attention",
            h1("Needs attention"),
            div(each(
                    topics,
                    topic ->
                        a(b(topic.count), text(topic.name))
                            .withHref(topic.all)
                            .withClass(topic.isEmpty() ? "plain" : topic.tone)))
                .withClass("tiles"),
            StorePage.standingDamage(jobs),
            topics.stream().allMatch(Topic::isEmpty)
                ? Parts.notice("good", "No session is waiting for a person.")
                : Parts.NOTHING,
            each(
                topics.stream()
                    .filter(topic -> !topic.isEmpty())
                    .map(topic ->
                        section(
                                h2(Parts.capital(topic.name)),
                                topic.list,
                                Parts.pager(Parts.linkIf(topic.hasMore, "Show all", topic.all)))
                            .withClass(topic.tone))),
            failures == 0
                ? Parts.NOTHING
                : section(a(Parts.count(failures, "turn") + " failed lately").withHref("failures")),
            section(h2("Store"), StorePage.health(admin.health())),
            p(
                    text("As of "),
                    Parts.moment(Instant.now().truncatedTo(ChronoUnit.SECONDS)),
                    text(". This page keeps itself up to date."))
                .withClass("soft"))
        .refreshing(REFRESH_SECONDS);
  }

  private Topic sessions(SessionStatus status, Function<SessionSummary, String> need) {
    return sessions(
        Parts.words(status),
        Parts.tone(status),
        status,
        admin.sessions(status, "", null, COUNTED),
        need);
  }

  private static Topic sessions(
      String name,
      String tone,
      SessionStatus status,
      List<SessionSummary> found,
      Function<SessionSummary, String> need) {
    return new Topic(
        name,
        tone,
        found.size() + (found.size() == COUNTED ? "+" : ""),
        Urls.with("sessions", "status", status.label()),
        found.size() > SHOWN,
        Parts.grid(
            List.of("Session", "What it waits for", "Last record"),
            found.stream()
                .sorted(Comparator.comparing(SessionSummary::updatedAt))
                .limit(SHOWN)
                .toList(),
            session ->
                List.of(
                    Parts.sessionLink(session.id()),
                    Parts.foreign(need.apply(session)),
                    Parts.age(session.updatedAt()))));
  }

  private Topic doubts() {
    Admin.Halts found = admin.doubts(null, null, null);
    return new Topic(
        "in doubt",
        "warn",
        found.calls().size() + (found.next() == null ? "" : "+"),
        "doubts",
        false,
        DoubtPages.groups(found.calls()));
  }

  private Topic approvals() {
    Admin.Halts found = admin.approvals();
    List<HaltedCall> calls = found.calls();
    return new Topic(
        "awaiting approval",
        "ask",
        calls.size() + (found.next() == null ? "" : "+"),
        Urls.with("sessions", "status", SessionStatus.AWAITING_APPROVAL.label()),
        calls.size() > SHOWN,
        Parts.grid(
            List.of("Session", "What it asks for", "Since"),
            calls.stream().sorted(Comparator.comparing(HaltedCall::since)).limit(SHOWN).toList(),
            call ->
                List.of(
                    Parts.sessionLink(call.session()),
                    each(
                        b(Parts.foreign(call.tool())),
                        div(Parts.foreign(call.input())).withClass("soft")),
                    Parts.age(call.since()))));
  }
}
