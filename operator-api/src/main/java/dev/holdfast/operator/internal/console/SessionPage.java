package dev.holdfast.operator.internal.console;

import static j2html.TagCreator.a;
import static j2html.TagCreator.button;
import static j2html.TagCreator.details;
import static j2html.TagCreator.dl;
import static j2html.TagCreator.each;
import static j2html.TagCreator.h1;
import static j2html.TagCreator.h2;
import static j2html.TagCreator.input;
import static j2html.TagCreator.p;
import static j2html.TagCreator.section;
import static j2html.TagCreator.summary;
import static j2html.TagCreator.text;

import dev.holdfast.operator.admin.Admin;
import dev.holdfast.operator.admin.LocalAdmin;
import dev.holdfast.operator.internal.http.Exchange;
import dev.holdfast.operator.internal.http.Urls;
import dev.holdfast.persistence.StoredReceipt;
import dev.holdfast.persistence.concurrent.Futures;
import dev.holdfast.session.SessionId;
import dev.holdfast.session.SessionStatus;
import dev.holdfast.session.TokenTotals;
import dev.holdfast.session.archive.SessionSummary;
import dev.holdfast.session.archive.StoredSession;
import j2html.tags.DomContent;
import java.util.List;
import java.util.Optional;

/** One session: why it has halted and what to do about it, then its conversation. */
record SessionPage(LocalAdmin admin) {
  private static final int RECEIPTS = 5;
  private static final int REFRESH_SECONDS = 1;

  Page show(Exchange exchange, Visitor visitor) {
    SessionId id = Console.id(exchange);
    StoredSession session = admin.archive().session(id);
    Admin.Detail detail = admin.detail(session);
    SessionSummary summary = detail.summary();
    SessionStatus status = summary.status();
    List<StoredReceipt> receipts = admin.receipts(id.streamId(), Long.MAX_VALUE, RECEIPTS + 1);
    boolean erased = status == SessionStatus.ERASED;
    boolean readable = detail.digest() != null;
    boolean unhosted = readable && Futures.join(admin.operations().awaitsHost(id));
    HaltView halt = new HaltView(visitor, id, detail);
    CallCards calls =
        new CallCards(
            visitor,
            id,
            detail,
            halt,
            readable && !detail.pending().isEmpty() ? session.cancelledBy() : Optional.empty(),
            unhosted);
    return Page.of(
            "Sessions",
            id.toString(),
            h1(
                Parts.foreign(id),
                text(" "),
                unhosted ? Parts.badge("warn", "not hosted") : Parts.badge(status)),
            new Notices(detail, unhosted).after(exchange),
            switch (status) {
              case QUARANTINED -> halt.quarantine(summary, receipts, forks(id));
              case DIVERGED -> halt.divergence(admin.divergence(id));
              case STUCK -> halt.stuck();
              default -> unhosted ? halt.unhosted() : halt.lastFailure();
            },
            halt.halted(),
            each(detail.pending(), calls::card),
            halt.queued(),
            erased
                ? tombstone(summary)
                : new ConversationView(admin.archive(), session).show(exchange, detail),
            erased
                ? Parts.NOTHING
                : section(facts(session, detail), moreActions(detail, visitor, halt)),
            receipts.isEmpty()
                ? Parts.NOTHING
                : section(
                    h2("Receipts"),
                    ReceiptPages.grid(receipts.stream().limit(RECEIPTS).toList()),
                    Parts.pager(
                        Parts.linkIf(
                            receipts.size() > RECEIPTS,
                            "All of them",
                            Urls.with("receipts", "stream", id.streamId())))))
        // What an action has set going is followed to its end.
        .refreshing(
            status == SessionStatus.RUNNING && !unhosted && exchange.query("done").isPresent()
                ? REFRESH_SECONDS
                : 0);
  }

  private DomContent tombstone(SessionSummary summary) {
    return section(
        p(
            text("Erased "),
            Parts.foreign(
                admin.archive().erasedBy(summary.id()).map(name -> "by " + name + " ").orElse("")),
            text("at "),
            Parts.moment(summary.updatedAt()),
            text(". Only a tombstone is left, and the id cannot be used again.")),
        each(
            forks(summary.id()),
            fork -> p(text("It goes on in "), Parts.sessionLink(fork), text("."))));
  }

  private List<SessionId> forks(SessionId id) {
    return admin.archive().forksWhileDamaged(id);
  }

  private static DomContent facts(StoredSession session, Admin.Detail detail) {
    SessionSummary summary = detail.summary();
    boolean readable = detail.digest() != null;
    TokenTotals tokens = readable ? session.latest().tokens() : TokenTotals.NONE;
    return dl(
        Parts.fact(
            "Holds",
            text(
                (readable ? Parts.count(detail.turns(), "finished turn") + ", " : "")
                    + Parts.count(summary.records(), "record")
                    + ", "
                    + Parts.count(detail.snapshots().size(), "snapshot"))),
        Parts.fact("Last record", Parts.moment(summary.updatedAt())),
        tokens.answers() == 0
            ? Parts.NOTHING
            : Parts.fact(
                "Models",
                text(
                    Parts.count(tokens.answers(), "answer")
                        + ", "
                        + ConversationView.tokens(tokens.inputTokens(), tokens.outputTokens()))),
        readable
            ? Parts.fact("State", a("View").withHref(Urls.with("state", "id", summary.id())))
            : Parts.NOTHING);
  }

  private static DomContent moreActions(Admin.Detail detail, Visitor visitor, HaltView halt) {
    if (!visitor.may(Action.FORK)) {
      return Parts.NOTHING;
    }
    SessionId id = detail.summary().id();
    SessionStatus status = detail.summary().status();
    boolean cancellable = status != SessionStatus.IDLE && status != SessionStatus.QUARANTINED;
    return details(
        summary(cancellable ? "Cancel, fork or erase" : "Fork or erase"),
        cancellable ? halt.cancel() : Parts.NOTHING,
        visitor.post(
            Action.FORK,
            id,
            Parts.field(
                "Last turn to keep",
                input()
                    .withName("keep")
                    .withType("number")
                    .attr("min", 1)
                    .withValue(detail.turns() == 0 ? "" : "" + detail.turns())
                    .isRequired()),
            Parts.field("Name of the new session", input().withName("name").isRequired()),
            button("Fork")),
        halt.erase("Erase"));
  }
}
