package dev.holdfast.operator.internal.console;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.operator.Role;
import dev.holdfast.operator.admin.LocalAdmin;
import dev.holdfast.operator.internal.http.Credentials;
import dev.holdfast.operator.internal.http.Exchange;
import dev.holdfast.operator.internal.http.Identity;
import dev.holdfast.operator.internal.http.Problem;
import dev.holdfast.operator.internal.http.Site;
import dev.holdfast.session.SessionId;
import java.security.MessageDigest;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.stream.Stream;
import org.apache.pekko.http.javadsl.model.HttpRequest;
import org.apache.pekko.http.javadsl.model.HttpResponse;
import org.apache.pekko.http.javadsl.model.headers.RawHeader;

/** Finds the page or the action, and checks the visitor's role. */
public final class Console implements Site {
  private final Credentials credentials;
  private final SignIns signIns;
  private final Buttons buttons;
  private final DoubtPages doubts;
  private final Map<String, BiFunction<Exchange, Visitor, Page>> pages;

  public Console(LocalAdmin admin, Credentials credentials, FailedTurns failed, Duration signIn) {
    this.credentials = credentials;
    this.signIns = new SignIns(credentials, signIn);
    StoreJobs jobs = new StoreJobs(admin);
    this.buttons = new Buttons(admin, jobs);
    this.doubts = new DoubtPages(admin);
    this.pages =
        Map.ofEntries(
            Map.entry("/", (_, _) -> new AttentionPage(admin, jobs, failed).show()),
            Map.entry("/doubts", doubts::show),
            Map.entry("/failures", (_, _) -> new FailuresPage(admin, failed).show()),
            Map.entry(
                "/schedules",
                (_, visitor) -> new SchedulesPage(admin.operations(), visitor).show()),
            Map.entry("/sessions", (exchange, _) -> new SearchPage(admin).show(exchange)),
            Map.entry("/session", new SessionPage(admin)::show),
            Map.entry(
                "/records", (exchange, _) -> new TimelineView(admin, id(exchange)).page(exchange)),
            Map.entry(
                "/record", (exchange, _) -> new TimelineView(admin, id(exchange)).record(exchange)),
            Map.entry("/state", (exchange, _) -> new StatePage(admin, id(exchange)).show(exchange)),
            Map.entry("/receipts", (exchange, _) -> new ReceiptPages(admin).list(exchange, jobs)),
            Map.entry("/receipt", (exchange, _) -> new ReceiptPages(admin).one(exchange)),
            Map.entry("/store", (_, visitor) -> new StorePage(admin, jobs).show(visitor)));
  }

  /** The paths that forms post to. */
  public static List<String> actions() {
    return Stream.of(Action.values()).map(Action::path).toList();
  }

  static SessionId id(Exchange exchange) {
    return SessionId.parse(exchange.query("id").orElse(""));
  }

  @Override
  public Optional<Identity> identify(HttpRequest request) {
    return signIns.identify(request);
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
    if (posted && exchange.path().equals("/sign-in") && !credentials.holders().isEmpty()) {
      return new SignInPage(signIns).submit(exchange);
    }
    Visitor visitor = exchange.identity().map(Visitor::new).orElse(null);
    if (visitor == null) {
      return turnAway(exchange, posted);
    }
    try {
      return posted ? act(exchange, visitor) : show(exchange, visitor);
    } catch (RuntimeException e) {
      return new ProblemPage(Problem.of(e), visitor)
          .render(
              exchange.query("id").filter(_ -> !exchange.path().equals("/session")), Parts.NOTHING);
    }
  }

  private HttpResponse turnAway(Exchange exchange, boolean posted) {
    if (credentials.holders().isEmpty()) {
      throw credentials.refusal(exchange.request());
    }
    return new SignInPage(signIns)
        .show(
            posted ? "" : target(exchange),
            "",
            posted && !exchange.path().equals("/sign-out")
                ? "You are not signed in, so nothing was done."
                : "");
  }

  private HttpResponse show(Exchange exchange, Visitor visitor) {
    visitor.identity().require(List.of(Role.VIEW));
    if (exchange.method().equals("GET") && exchange.path().equals("/keys")) {
      return doubts.keys(exchange);
    }
    BiFunction<Exchange, Visitor, Page> page = pages.get(exchange.path());
    if (page == null || !exchange.method().equals("GET")) {
      throw noPage();
    }
    return Frame.render(page.apply(exchange, visitor), visitor);
  }

  private HttpResponse act(Exchange exchange, Visitor visitor) {
    Form form = new Form(exchange);
    if (!MessageDigest.isEqual(
        form.text("proof").getBytes(UTF_8), visitor.identity().proof().getBytes(UTF_8))) {
      throw new Problem(
          Problem.Kind.FORBIDDEN,
          "This form is not from your sign-in, so nothing was done. Load its page again.");
    }
    if (exchange.path().equals("/sign-out")) {
      return goTo("./").addHeader(signIns.end(exchange));
    }
    Action action = Action.at(exchange.path().substring(1)).orElseThrow(Console::noPage);
    visitor.identity().require(List.of(action.role));
    try {
      return goTo(buttons.press(action, exchange, form, visitor.identity().name()));
    } catch (RuntimeException e) {
      return new ProblemPage(Problem.of(e), visitor)
          .render(exchange.query("id"), form.again(visitor, action, target(exchange)));
    }
  }

  /** The request's path and query, as a link from any page. */
  static String target(Exchange exchange) {
    return exchange.path().substring(1)
        + exchange.request().getUri().rawQueryString().map(query -> "?" + query).orElse("");
  }

  @Override
  public HttpResponse explain(Problem problem) {
    return new ProblemPage(problem, null).render(Optional.empty(), Parts.NOTHING);
  }

  private static Problem noPage() {
    return new Problem(Problem.Kind.NOT_FOUND, "The console has no such page");
  }

  static HttpResponse goTo(String location) {
    return HttpResponse.create().withStatus(303).addHeader(RawHeader.create("Location", location));
  }
}
