package dev.holdfast.operator.internal.console;

import static j2html.TagCreator.*;

import com.fasterxml.jackson.databind.node.TextNode;
import dev.holdfast.operator.admin.Admin;
import dev.holdfast.operator.internal.http.Urls;
import dev.holdfast.persistence.StoredReceipt;
import dev.holdfast.session.Divergence;
import dev.holdfast.session.Failure;
import dev.holdfast.session.SessionId;
import dev.holdfast.session.archive.SessionSummary;
import j2html.tags.DomContent;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** One card for each way that a session can halt, with the buttons that end the halt. */
record HaltView(Visitor visitor, SessionId id, Admin.Detail detail) {
  private static final int QUEUED_CHARS = 2000;

  DomContent quarantine(
      SessionSummary summary, List<StoredReceipt> receipts, List<SessionId> forks) {
    return section(
            h2("Quarantined"),
            p(code(Parts.foreign(summary.damage()))),
            receipts.isEmpty()
                ? p("No repair has been tried yet.")
                : p(
                    a("Read the latest receipt")
                        .withHref(Urls.with("receipt", "number", receipts.get(0).id()))),
            p("Nothing runs until the original bytes are proved. A repair tries the CRC search, the mirror, then a backup. If none has them, fork from an intact turn.")
                .withClass("soft"),
            visitor.post(
                Action.REPAIR,
                id,
                Parts.field("Backup folder on this node (optional)", "folder"),
                button("Repair").withClass("main")),
            visitor.unless(Action.REPAIR),
            each(forks, fork -> p(text("It goes on in "), Parts.sessionLink(fork), text("."))),
            forks.isEmpty()
                ? Parts.NOTHING
                : each(
                    p(
                        "To close this session and take it off the lists, erase it. Its forks keep their state, and backups their copy."),
                    erase("Close and erase")),
            !visitor.may(Action.ACCEPT_HEAD)
                ? Parts.NOTHING
                : div(
                    details(
                        summary("Give up what follows the last intact record"),
                        visitor.post(
                            Action.ACCEPT_HEAD,
                            id,
                            Parts.field(
                                "Only for a lost head or tail. Effects in the lost records may run again. Type accept",
                                input().withName("confirm").isRequired()),
                            button("Accept the loss").withClass("bad")))))
        .withClass("bad");
  }

  DomContent divergence(Optional<Divergence> found) {
    return section(
            h2("Diverged"),
            found
                .<DomContent>map(divergence ->
                    dl(
                        Parts.fact(
                            "Turn " + divergence.turn() + ", call " + divergence.position(),
                            Parts.foreign(divergence.problem())),
                        quoted("Recorded", divergence.recorded()),
                        quoted("The code now gives", divergence.actual())))
                .orElseGet(
                    () -> p("This node does not host the agent, or its code matches the record.")),
            p("Deploy code that matches the record, and the turn resumes. Or cancel it: its compensations will not run.")
                .withClass("soft"),
            cancel())
        .withClass("warn");
  }

  private static DomContent quoted(String name, String text) {
    return text.isEmpty() ? Parts.NOTHING : Parts.fact(name, code(Parts.foreign(text)));
  }

  DomContent stuck() {
    return section(
            h2("Stuck"),
            dl(
                cause("Its last run ended with", detail.summary().stuckOn()),
                Parts.fact("Next run", Parts.moment(detail.summary().wakeAt()))),
            p("Several runs of this turn got no further. Mend the cause and run it now, or cancel it: its compensations will not run.")
                .withClass("soft"),
            resume("Run it now"),
            cancel())
        .withClass("warn");
  }

  DomContent lastFailure() {
    return detail.failure() == null
        ? Parts.NOTHING
        : section(
            h2("Turn " + detail.currentTurn() + " failed"),
            p(Parts.foreign(detail.failure())),
            p("Once the cause is mended, it can go on from its failed call, unless it was cancelled or its compensations ran.")
                .withClass("soft"),
            resume("Resume the turn"));
  }

  DomContent halted() {
    return detail.halted().isEmpty()
        ? Parts.NOTHING
        : section(
                h2("It waits for sessions that have halted"),
                Parts.grid(
                    List.of("Session", "Status"),
                    detail.halted(),
                    child ->
                        List.of(
                            a(Parts.foreign(child.id()))
                                .withHref(Urls.with("session", "id", child.id())),
                            Parts.badge(child.status()))))
            .withClass("warn");
  }

  DomContent queued() {
    return detail.queued().isEmpty()
        ? Parts.NOTHING
        : section(
            h2("Queued requests"),
            Parts.grid(
                List.of("Id", "Request", "Since", ""),
                detail.queued(),
                queued ->
                    List.of(
                        Parts.foreign(queued.requestId()),
                        ValueView.of(queued.request(), QUEUED_CHARS),
                        Parts.age(queued.at()),
                        visitor.post(
                            Action.WITHDRAW,
                            id,
                            Visitor.hidden("request", queued.requestId()),
                            button("Withdraw")))));
  }

  DomContent unhosted() {
    return section(
            h2("No node hosts this agent"),
            p(
                text(
                    "The session has work to do, but no running node has taken it. Start a node that registers the agent "),
                code(id.agent()),
                text(", and it goes on by itself.")))
        .withClass("warn");
  }

  DomContent erase(String caption) {
    return visitor.post(
        Action.ERASE,
        id,
        Parts.field(
            "Type erase to remove this session for good", input().withName("confirm").isRequired()),
        button(caption).withClass("bad"));
  }

  DomContent cancel() {
    return visitor.post(
        Action.CANCEL,
        id,
        turn(),
        Parts.field("Reason, given to the caller", "reason"),
        button("Cancel the turn"));
  }

  private DomContent resume(String caption) {
    return visitor.post(Action.RESUME, id, turn(), button(caption));
  }

  /** An action names the turn that its page showed. */
  private DomContent turn() {
    return Visitor.hidden("turn", Long.toString(detail.currentTurn()));
  }

  static DomContent cause(String name, @Nullable Failure failure) {
    if (failure == null) {
      return Parts.NOTHING;
    }
    StringWriter trace = new StringWriter();
    failure.toThrowable().printStackTrace(new PrintWriter(trace));
    return Parts.fact(
        name,
        details(
            summary(Parts.foreign(failure)),
            Parts.value(TextNode.valueOf(trace.toString()), Integer.MAX_VALUE)));
  }
}
