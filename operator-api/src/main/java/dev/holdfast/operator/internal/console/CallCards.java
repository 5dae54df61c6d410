package dev.holdfast.operator.internal.console;

import static j2html.TagCreator.button;
import static j2html.TagCreator.code;
import static j2html.TagCreator.dl;
import static j2html.TagCreator.each;
import static j2html.TagCreator.h2;
import static j2html.TagCreator.p;
import static j2html.TagCreator.section;
import static j2html.TagCreator.text;

import dev.holdfast.operator.admin.Admin;
import dev.holdfast.operator.admin.Outcome;
import dev.holdfast.session.SessionId;
import dev.holdfast.session.archive.DoneEffect;
import dev.holdfast.session.archive.PendingCall;
import j2html.tags.DomContent;
import java.util.List;
import java.util.Optional;

/** One card for each call that has no result yet. */
record CallCards(
    Visitor visitor,
    SessionId id,
    Admin.Detail detail,
    HaltView halt,
    Optional<String> cancelledBy,
    boolean unhosted) {
  /** An operator must be able to read all that they approve. */
  private static final int WHOLE = Integer.MAX_VALUE;

  private static final int EARLIER_SHOWN = 10;
  private static final int EARLIER_CHARS = 2000;

  DomContent card(PendingCall call) {
    if (call.doubt() != null) {
      return doubt(call);
    }
    return switch (call.kind()) {
      case APPROVAL -> approval(call);
      case STEP -> section(heading("Waiting to try again: ", call), facts(call));
      case EFFECT ->
          section(
              heading(
                  call.deadline() != null
                      ? "Waiting to try again: "
                      : unhosted ? "Effect not yet settled: " : "Effect under way: ",
                  call),
              facts(call));
      case CHILD ->
          section(
              h2(text("Waiting for "), Parts.sessionLink(SessionId.parse(call.name()))),
              facts(call));
      default ->
          section(heading("Waiting for a " + Parts.words(call.kind()) + ": ", call), facts(call));
    };
  }

  private DomContent doubt(PendingCall call) {
    return section(
            heading("In doubt: ", call),
            facts(call),
            p("It may or may not have happened. Ask its receiver about the key, then choose one.")
                .withClass("soft"),
            each(
                List.of(Outcome.values()),
                outcome ->
                    visitor.post(
                        Action.RESOLVE,
                        id,
                        Visitor.hidden("call", call.id()),
                        DoubtPages.choice(outcome))),
            visitor.unless(Action.RESOLVE),
            cancelledBy
                .<DomContent>map(name ->
                    p(
                        text("The turn was cancelled by "),
                        Parts.foreign(name),
                        text(". It ends once this effect is settled.")))
                .orElseGet(halt::cancel))
        .withClass("warn");
  }

  private DomContent approval(PendingCall call) {
    return section(
            heading("Awaiting approval: ", call),
            facts(call),
            earlier(call),
            visitor.post(
                Action.APPROVE,
                id,
                Visitor.hidden("call", call.id()),
                Parts.NO_DEFAULT_BUTTON,
                Parts.field("Comment, given to the agent", "comment"),
                button("Approve").withName("answer").withValue("yes").withClass("main"),
                button("Deny").withName("answer").withValue("no")),
            visitor.unless(Action.APPROVE))
        .withClass("ask");
  }

  private DomContent earlier(PendingCall approval) {
    List<DoneEffect> done =
        detail.earlier().stream().filter(effect -> effect.name().equals(approval.name())).toList();
    return done.isEmpty()
        ? Parts.NOTHING
        : each(
            Parts.notice("warn", "This session has made this call before."),
            Parts.grid(
                List.of("Call", "Input", "Done"),
                done.subList(Math.max(0, done.size() - EARLIER_SHOWN), done.size()),
                effect ->
                    List.of(
                        text(effect.id()),
                        ValueView.of(effect.input(), EARLIER_CHARS),
                        Parts.moment(effect.at()))));
  }

  private static DomContent heading(String start, PendingCall call) {
    return h2(text(start), Parts.foreign(call.name()), Parts.soft(" · call " + call.id()));
  }

  private static DomContent facts(PendingCall call) {
    return each(
        ValueView.of(call.input(), WHOLE),
        dl(
            call.doubt() == null ? Parts.NOTHING : Parts.fact("Why", Parts.foreign(call.doubt())),
            HaltView.cause("Last failure", call.failure()),
            call.key() == null ? Parts.NOTHING : Parts.fact("Idempotency key", code(call.key())),
            call.deadline() == null
                ? Parts.NOTHING
                : Parts.fact("Until", Parts.moment(call.deadline()))));
  }
}
