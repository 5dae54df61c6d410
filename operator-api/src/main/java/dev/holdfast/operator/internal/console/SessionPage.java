package dev.holdfast.operator.internal.console;

import static j2html.TagCreator.*;

import dev.holdfast.operator.admin.Admin;
import dev.holdfast.operator.admin.LocalAdmin;
import dev.holdfast.operator.internal.http.Exchange;
import dev.holdfast.operator.internal.http.Urls;
import dev.holdfast.persistence.StoredReceipt;
import dev.holdfast.session.SessionId;
import dev.holdfast.session.SessionStatus;
import dev.holdfast.session.archive.SessionSummary;
import j2html.tags.DomContent;
import java.util.List;

/** One session: why it has halted and what to do about it, then its timeline. */
record SessionPage(LocalAdmin admin) {
  private static final int RECEIPTS = 5;

  Page show(Exchange exchange, Visitor visitor) {
    SessionId id = Console.id(exchange);
    Admin.Detail detail = admin.detail(id);
    SessionSummary summary = detail.summary();
    List<StoredReceipt> receipts = admin.receipts(id.streamId(), Long.MAX_VALUE, RECEIPTS);
    HaltView halt = new HaltView(visitor, id, detail);
    boolean erased = summary.status() == SessionStatus.ERASED;
    return Page.of(
        "Sessions",
        id.toString(),
        h1(Parts.foreign(id), text(" "), Parts.badge(summary.status())),
        exchange
            .query("done")
            .map(Buttons.NOTICES::get)
            .map(notice -> Parts.notice("ask", notice))
            .orElse(Parts.NOTHING),
        switch (summary.status()) {
          case QUARANTINED -> halt.quarantine(summary, receipts);
          case DIVERGED -> halt.divergence(admin.divergence(id));
          case STUCK -> halt.stuck();
          default -> halt.lastFailure();
        },
        halt.halted(),
        each(detail.pending(), halt::pending),
        halt.queued(),
        erased
            ? section(p("Only a tombstone is left, and the id cannot be used again."))
            : section(facts(detail), moreActions(detail, visitor, halt)),
        receipts.isEmpty()
            ? Parts.NOTHING
            : section(
                h2("Receipts"),
                ReceiptPages.grid(receipts),
                receipts.size() == RECEIPTS
                    ? Parts.pager(
                        a("All of them").withHref(Urls.with("receipts", "stream", id.streamId())))
                    : Parts.NOTHING),
        erased ? Parts.NOTHING : new TimelineView(admin, id).page(exchange, detail));
  }

  private static DomContent facts(Admin.Detail detail) {
    SessionSummary summary = detail.summary();
    String digest = detail.digest();
    return dl(
        Parts.fact(
            "Holds",
            text(
                (digest == null ? "" : Parts.count(detail.turns(), "finished turn") + ", ")
                    + Parts.count(summary.records(), "record")
                    + ", "
                    + Parts.count(detail.snapshots().size(), "snapshot"))),
        Parts.fact("Last record", Parts.moment(summary.updatedAt())),
        digest == null
            ? Parts.NOTHING
            : Parts.fact(
                "State",
                each(
                    code(digest),
                    text(" "),
                    a("View").withHref(Urls.with("state", "id", summary.id())))));
  }

  private static DomContent moreActions(Admin.Detail detail, Visitor visitor, HaltView halt) {
    SessionId id = detail.summary().id();
    SessionStatus status = detail.summary().status();
    boolean cancellable = status != SessionStatus.IDLE && status != SessionStatus.QUARANTINED;
    return details(
        summary(cancellable ? "Cancel, fork or erase" : "Fork or erase"),
        cancellable ? halt.cancel() : Parts.NOTHING,
        visitor.post(
            "fork",
            id,
            Parts.field(
                "Last turn to keep",
                input()
                    .withName("turn")
                    .withType("number")
                    .attr("min", 1)
                    .withValue(detail.turns() == 0 ? "" : "" + detail.turns())
                    .isRequired()),
            Parts.field("Name of the new session", input().withName("name").isRequired()),
            button("Fork")),
        visitor.post(
            "erase",
            id,
            Parts.field(
                "Type erase to remove this session for good",
                input().withName("confirm").isRequired()),
            button("Erase").withClass("bad")));
  }
}
