package dev.holdfast.operator.internal.console;

import static j2html.TagCreator.a;
import static j2html.TagCreator.h1;
import static j2html.TagCreator.p;
import static j2html.TagCreator.section;

import dev.holdfast.operator.internal.http.Problem;
import dev.holdfast.operator.internal.http.Urls;
import j2html.tags.DomContent;
import java.util.Optional;
import org.apache.pekko.http.javadsl.model.HttpResponse;
import org.jspecify.annotations.Nullable;

/** Says why a page or an action was refused. */
record ProblemPage(Problem problem, @Nullable Visitor visitor) {
  HttpResponse render(Optional<String> session, DomContent form) {
    String title = Parts.capital(Parts.words(problem.kind()));
    DomContent back =
        session
            .map(id -> a("Back to the session").withHref(Urls.with("session", "id", id)))
            .orElseGet(() -> a("Search the sessions").withHref("sessions"));
    return Frame.render(
            Page.of(
                "",
                title,
                h1(title),
                section(p(Parts.foreign(problem.message())), form, p(back)).withClass("bad")),
            visitor)
        .withStatus(problem.kind().status());
  }
}
