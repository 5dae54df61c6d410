package dev.holdfast.operator.internal.console;

import static j2html.TagCreator.a;
import static j2html.TagCreator.h1;
import static j2html.TagCreator.p;
import static j2html.TagCreator.section;
import static j2html.TagCreator.text;

import dev.holdfast.operator.admin.LocalAdmin;
import dev.holdfast.operator.internal.http.Urls;
import dev.holdfast.session.SessionException;
import dev.holdfast.session.archive.ConversationLine;
import j2html.tags.DomContent;
import java.util.List;

/** The turns that failed lately, each with its reason. */
record FailuresPage(LocalAdmin admin, FailedTurns failed) {
  private static final int REASON_CHARS = 300;

  Page show() {
    List<FailedTurns.Failed> latest = failed.latest();
    return Page.of(
        "Attention",
        "Failed turns",
        h1("Failed turns"),
        section(
            p("The last turns that failed on this node since it started. A session's last turn can be resumed from its page.")
                .withClass("soft"),
            latest.isEmpty()
                ? p("None.")
                : Parts.grid(
                    List.of("Session", "Why", "Failed"),
                    latest,
                    turn ->
                        List.of(
                            a(Parts.foreign(turn.session()), text(", turn " + turn.turn()))
                                .withHref(
                                    Urls.with(
                                        "session", "id", turn.session(), "turn", turn.turn())),
                            reason(turn),
                            Parts.age(turn.at())))));
  }

  private DomContent reason(FailedTurns.Failed turn) {
    try {
      return admin
          .archive()
          .session(turn.session())
          .endOfTurn(turn.turn())
          .flatMap(end ->
              admin.archive().conversation(turn.session(), end, end).stream()
                  .filter(line ->
                      line.kind() == ConversationLine.Kind.REPLY
                          && line.state() == ConversationLine.State.FAILED)
                  .findFirst())
          .map(line -> ValueView.of(line.output(), REASON_CHARS))
          .orElseGet(() -> Parts.soft("It has been resumed"));
    } catch (SessionException.Erased | SessionException.Quarantined e) {
      return Parts.foreign(e.getMessage());
    }
  }
}
