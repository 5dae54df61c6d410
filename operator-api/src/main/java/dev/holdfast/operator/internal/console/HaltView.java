package dev.holdfast.operator.internal.console;

import static j2html.TagCreator.*;

import com.fasterxml.jackson.databind.node.TextNode;
import dev.holdfast.operator.admin.Admin;
import dev.holdfast.operator.internal.http.Urls;
import dev.holdfast.persistence.StoredReceipt;
import dev.holdfast.session.Divergence;
import dev.holdfast.session.Failure;
import dev.holdfast.session.SessionId;
import dev.holdfast.session.archive.DoneEffect;
import dev.holdfast.session.archive.PendingCall;
import dev.holdfast.session.archive.SessionSummary;
import j2html.tags.DomContent;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** One card for each way that a session can halt, with the buttons that end the halt. */
record HaltView(Visitor visitor, SessionId id, Admin.Detail detail) {
  /** An operator must be able to read all that they approve. */
  private static final int WHOLE = Integer.MAX_VALUE;

  private static final int EARLIER_SHOWN = 10;
  private static final int EARLIER_CHARS = 2000;

  DomContent quarantine(SessionSummary summary, List<StoredReceipt> receipts) {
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
                "repair",
                id,
                Parts.field("Backup folder on this node (optional)", "folder"),
                button("Repair").withClass("main")),
            div(
                details(
                    summary("Give up what follows the last intact record"),
                    visitor.post(
                        "accept-head",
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
                List.of("Id", "Since", "Request"),
                detail.queued(),
                queued ->
                    List.of(
                        Parts.foreign(queued.requestId()),
                        Parts.moment(queued.at()),
                        Parts.value(queued.request(), EARLIER_CHARS))));
  }

  DomContent cancel() {
    return visitor.post(
        "cancel",
        id,
        turn(),
        Parts.field("Reason, given to the caller", "reason"),
        button("Cancel the turn"));
  }

  private DomContent resume(String caption) {
    return visitor.post("resume", id, turn(), button(caption));
  }

  /** An action names the turn that its page showed. */
  private DomContent turn() {
    return Visitor.hidden("turn", Long.toString(detail.currentTurn()));
  }

  private static DomContent cause(String name, @Nullable Failure failure) {
    if (failure == null) {
      return Parts.NOTHING;
    }
    StringWriter trace = new StringWriter();
    failure.toThrowable().printStackTrace(new PrintWriter(trace));
    return Parts.fact(
        name,
        details(
            summary(Parts.foreign(failure)),
            Parts.value(TextNode.valueOf(trace.toString()), WHOLE)));
  }

  private DomContent earlier(PendingCall approval) {
    List<DoneEffect> done =
        detail.earlier().stream().filter(effect -> effect.name().equals(approval.name())).toList();
    return done.isEmpty()
        ? Parts.NOTHING
        : each(
            Parts.notice("warn", "This session has made this call before."),
            Parts.grid(
                List.of("Call", "Done", "Input"),
                done.subList(Math.max(0, done.size() - EARLIER_SHOWN), done.size()),
                effect ->
                    List.of(
                        text(effect.id()),
                        Parts.moment(effect.at()),
                        Parts.value(effect.input(), EARLIER_CHARS))));
  }

  DomContent pending(PendingCall call) {
    DomContent which = Visitor.hidden("call", call.id());
    if (call.doubt() != null) {
      return section(
              heading("In doubt: ", call),
              facts(call),
              p("It may or may not have happened. Ask its receiver about the key, then choose one.")
                  .withClass("soft"),
              resolve(
                  which,
                  "done",
                  Parts.field(
                      "The result that the agent gets, as JSON",
                      input().withName("result").withPlaceholder("null")),
                  button("It happened")),
              resolve(
                  which,
                  "failed",
                  Parts.field("The reason that the agent gets", "reason"),
                  button("It failed")),
              resolve(
                  which,
                  "not-performed",
                  label("The receiver has no trace of it. A clean refusal then fails it"),
                  button("It never arrived: send it")),
              resolve(
                  which,
                  "retry",
                  label(
                      "Safe if the receiver honours the key. It stays in doubt until it gives a result"),
                  button("Send it again")))
          .withClass("warn");
    }
    if (call.kind() == PendingCall.Kind.APPROVAL) {
      // Enter in a field presses a form's first button, so that one does nothing.
      return section(
              heading("Awaiting approval: ", call),
              facts(call),
              earlier(call),
              visitor.post(
                  "approve",
                  id,
                  which,
                  button().isDisabled().attr("hidden"),
                  Parts.field("Comment, given to the agent", "comment"),
                  button("Approve").withName("answer").withValue("yes").withClass("main"),
                  button("Deny").withName("answer").withValue("no")))
          .withClass("ask");
    }
    return section(
        heading(
            call.kind() == PendingCall.Kind.STEP
                    || (call.kind() == PendingCall.Kind.EFFECT && call.deadline() != null)
                ? "Waiting to try again: "
                : call.kind() == PendingCall.Kind.EFFECT
                    ? "Effect under way: "
                    : "Waiting for a " + Parts.words(call.kind()) + ": ",
            call),
        facts(call));
  }

  private DomContent resolve(
      DomContent which, String outcome, DomContent field, DomContent button) {
    return visitor.post("resolve", id, which, Visitor.hidden("outcome", outcome), field, button);
  }

  private static DomContent heading(String start, PendingCall call) {
    return h2(text(start), Parts.foreign(call.name()), Parts.soft(" · call " + call.id()));
  }

  private static DomContent facts(PendingCall call) {
    return each(
        call.input().isNull() ? Parts.NOTHING : Parts.value(call.input(), WHOLE),
        dl(
            call.doubt() == null ? Parts.NOTHING : Parts.fact("Why", Parts.foreign(call.doubt())),
            cause("Last failure", call.failure()),
            call.key() == null ? Parts.NOTHING : Parts.fact("Idempotency key", code(call.key())),
            call.deadline() == null
                ? Parts.NOTHING
                : Parts.fact("Until", Parts.moment(call.deadline()))));
  }
}
