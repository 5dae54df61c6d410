package dev.holdfast.operator.internal.console;

import static j2html.TagCreator.button;
import static j2html.TagCreator.form;
import static j2html.TagCreator.h1;
import static j2html.TagCreator.input;
import static j2html.TagCreator.label;
import static j2html.TagCreator.p;
import static j2html.TagCreator.section;
import static j2html.TagCreator.text;

import dev.holdfast.operator.internal.http.Exchange;
import j2html.tags.DomContent;
import java.util.regex.Pattern;
import org.apache.pekko.http.javadsl.model.HttpResponse;
import org.apache.pekko.http.javadsl.model.headers.RawHeader;

/** Asks for a token, and then leads on to the page that was wanted. */
record SignInPage(SignIns signIns) {
  private static final Pattern OWN_PAGE = Pattern.compile("[a-z]*(\\?[!-~]*)?");

  HttpResponse submit(Exchange exchange) {
    Form form = new Form(exchange);
    String next = OWN_PAGE.matcher(form.text("next")).matches() ? form.text("next") : "";
    String name = form.text("operator").strip();
    return signIns
        .begin(exchange, form.text("token").strip(), name)
        .map(cookie -> Console.goTo("./" + next).addHeader(cookie))
        .orElseGet(() -> show(next, name, "The token is not this node's."));
  }

  HttpResponse show(String next, String name, String complaint) {
    DomContent form =
        form(
                Visitor.hidden("next", next),
                label(
                    text("Your token"),
                    input()
                        .withName("token")
                        .withType("password")
                        .isRequired()
                        .isAutofocus()
                        .attr("autocomplete", "current-password")),
                label(
                    text("Your name, if the token is the administrator's"),
                    input()
                        .withName("operator")
                        .withValue(name)
                        .attr("maxlength", 200)
                        .attr("autocomplete", "username")),
                button("Sign in").withClass("main"))
            .withMethod("post")
            .withAction("sign-in")
            .withClass("row");
    Page page =
        Page.of(
            "",
            "Sign in",
            section(
                    h1("Sign in"),
                    complaint.isEmpty() ? Parts.NOTHING : Parts.notice("bad", complaint),
                    form,
                    p("holdfast serve takes the administrator's token from HOLDFAST_TOKEN, or else from the file that it names as it starts.")
                        .withClass("soft"))
                .withClass("sign-in"));
    return Frame.render(page, null)
        .withStatus(401)
        .addHeader(RawHeader.create("WWW-Authenticate", "Bearer realm=\"holdfast\""));
  }
}
