package dev.holdfast.operator.internal.console;

import static j2html.TagCreator.*;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.operator.admin.LocalAdmin;
import dev.holdfast.operator.admin.Views;
import dev.holdfast.operator.internal.http.Exchange;
import dev.holdfast.operator.internal.http.Problem;
import dev.holdfast.operator.internal.http.Site;
import dev.holdfast.operator.internal.http.Token;
import dev.holdfast.operator.internal.http.Urls;
import dev.holdfast.session.SessionId;
import java.security.MessageDigest;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.regex.Pattern;
import org.apache.pekko.http.javadsl.model.HttpRequest;
import org.apache.pekko.http.javadsl.model.HttpResponse;
import org.apache.pekko.http.javadsl.model.headers.RawHeader;
import org.jspecify.annotations.Nullable;

/** Signs operators in, and finds the page or the action. */
public final class Console implements Site {
  private static final Pattern OWN_PAGE = Pattern.compile("[a-z]*(\\?[\\w%&=.+*~/:-]*)?");

  private final Token token;
  private final SignIns signIns;
  private final Buttons buttons;
  private final Map<String, BiFunction<Exchange, Visitor, Page>> pages;

  public Console(LocalAdmin admin, Token token, Duration signIn) {
    this.token = token;
    this.signIns = new SignIns(token, signIn);
    StorePage store = new StorePage(admin);
    this.buttons = new Buttons(admin, store);
    this.pages =
        Map.of(
            "/", (exchange, visitor) -> new ListPages(admin).attention(),
            "/sessions", (exchange, visitor) -> new ListPages(admin).search(exchange),
            "/session", new SessionPage(admin)::show,
            "/record",
                (exchange, visitor) -> new TimelineView(admin, id(exchange)).record(exchange),
            "/state", (exchange, visitor) -> new StatePage(admin, id(exchange)).show(exchange),
            "/receipts", (exchange, visitor) -> new ReceiptPages(admin).list(exchange),
            "/receipt", (exchange, visitor) -> new ReceiptPages(admin).one(exchange),
            "/store", (exchange, visitor) -> store.show(visitor));
  }

  static SessionId id(Exchange exchange) {
    return SessionId.parse(exchange.query("id").orElse(""));
  }

  @Override
  public boolean trusts(HttpRequest request) {
    return signIns.visitor(request).isPresent();
  }

  @Override
  public HttpResponse answer(Exchange exchange) {
    if (exchange.path().isEmpty()) {
      return goTo("console/");
    }
    if (exchange.path().lastIndexOf('/') > 0) {
      throw noPage();
    }
    exchange.refuseCrossSite();
    boolean posted = exchange.method().equals("POST");
    if (posted && exchange.path().equals("/sign-in")) {
      return signIn(exchange);
    }
    Visitor visitor = signIns.visitor(exchange.request()).orElse(null);
    if (visitor == null) {
      return signInForm(
          posted
              ? ""
              : exchange.path().substring(1)
                  + exchange
                      .request()
                      .getUri()
                      .rawQueryString()
                      .map(query -> "?" + query)
                      .orElse(""),
          posted ? "You are not signed in, so nothing was done." : "");
    }
    try {
      return posted ? act(exchange, visitor) : show(exchange, visitor);
    } catch (RuntimeException e) {
      return explain(
          Problem.of(e),
          visitor,
          exchange.query("id").filter(id -> !exchange.path().equals("/session")));
    }
  }

  private HttpResponse show(Exchange exchange, Visitor visitor) {
    BiFunction<Exchange, Visitor, Page> page = pages.get(exchange.path());
    if (page == null || !exchange.method().equals("GET")) {
      throw noPage();
    }
    return Frame.render(page.apply(exchange, visitor), visitor);
  }

  private HttpResponse act(Exchange exchange, Visitor visitor) {
    Form form = new Form(exchange);
    if (!MessageDigest.isEqual(
        form.text("proof").getBytes(UTF_8), visitor.proof().getBytes(UTF_8))) {
      throw new Problem(
          Problem.Kind.FORBIDDEN,
          "This form is not from your sign-in, so nothing was done. Load its page again.");
    }
    return exchange.path().equals("/sign-out")
        ? goTo("./").addHeader(signIns.end(exchange))
        : goTo(buttons.press(exchange, form, visitor.name()));
  }

  private HttpResponse signIn(Exchange exchange) {
    Form form = new Form(exchange);
    String next = OWN_PAGE.matcher(form.text("next")).matches() ? form.text("next") : "";
    return token.is(form.text("token").strip())
        ? goTo("./" + next)
            .addHeader(signIns.begin(exchange, Exchange.operator(form.text("operator"))))
        : signInForm(next, "The token is not this node's.");
  }

  private static HttpResponse signInForm(String next, String complaint) {
    return Frame.render(
            Page.of(
                "",
                "Sign in",
                section(
                        h1("Sign in"),
                        complaint.isEmpty() ? text("") : Parts.notice("bad", complaint),
                        form(
                                Visitor.hidden("next", next),
                                label(
                                    text("Your name, recorded with each action"),
                                    input()
                                        .withName("operator")
                                        .isRequired()
                                        .isAutofocus()
                                        .attr("maxlength", 200)
                                        .attr("autocomplete", "username")),
                                label(
                                    text("The node's token"),
                                    input()
                                        .withName("token")
                                        .withType("password")
                                        .isRequired()
                                        .attr("autocomplete", "current-password")),
                                button("Sign in").withClass("main"))
                            .withMethod("post")
                            .withAction("sign-in")
                            .withClass("row"),
                        p("holdfast serve takes its token from HOLDFAST_TOKEN, or else from the file that it names as it starts.")
                            .withClass("soft"))
                    .withClass("sign-in")),
            null)
        .withStatus(401)
        .addHeader(RawHeader.create("WWW-Authenticate", "Bearer realm=\"holdfast\""));
  }

  @Override
  public HttpResponse explain(Problem problem) {
    return explain(problem, null, Optional.empty());
  }

  private static HttpResponse explain(
      Problem problem, @Nullable Visitor visitor, Optional<String> session) {
    String title = Parts.capital(Parts.words(problem.kind()));
    return Frame.render(
            Page.of(
                "",
                title,
                h1(title),
                section(
                        p(Views.printable(problem.message())),
                        session
                            .map(id ->
                                p(
                                    a("Back to the session")
                                        .withHref(Urls.with("session", "id", id))))
                            .orElseGet(() -> p(a("Search the sessions").withHref("sessions"))))
                    .withClass("bad")),
            visitor)
        .withStatus(problem.kind().status());
  }

  static Problem noPage() {
    return new Problem(Problem.Kind.NOT_FOUND, "The console has no such page");
  }

  private static HttpResponse goTo(String location) {
    return HttpResponse.create().withStatus(303).addHeader(RawHeader.create("Location", location));
  }
}
