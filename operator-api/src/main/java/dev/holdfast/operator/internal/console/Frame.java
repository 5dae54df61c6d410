package dev.holdfast.operator.internal.console;

import static j2html.TagCreator.*;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.guard.seal.Hash;
import dev.holdfast.operator.admin.Views;
import dev.holdfast.operator.internal.http.Bundled;
import j2html.tags.DomContent;
import java.util.Base64;
import org.apache.pekko.http.javadsl.model.ContentTypes;
import org.apache.pekko.http.javadsl.model.HttpResponse;
import org.apache.pekko.http.javadsl.model.headers.RawHeader;
import org.jspecify.annotations.Nullable;

/** What surrounds every page. */
final class Frame {
  private static final String STYLE = Bundled.text("console.css");

  /** No script runs, and nothing is loaded, even if escaping were to fail. */
  private static final String POLICY =
      "default-src 'none'; style-src 'sha256-"
          + Base64.getEncoder().encodeToString(Hash.of(STYLE.getBytes(UTF_8)).bytes())
          + "'; img-src data:; form-action 'self'; frame-ancestors 'none'; base-uri 'none'";

  private Frame() {}

  static HttpResponse render(Page page, @Nullable Visitor visitor) {
    String document =
        document(
            html(
                    head(
                        meta().withCharset("utf-8"),
                        meta()
                            .withName("viewport")
                            .withContent("width=device-width, initial-scale=1"),
                        page.refreshSeconds() > 0
                            ? meta()
                                .attr("http-equiv", "refresh")
                                .withContent("" + page.refreshSeconds())
                            : text(""),
                        title(Views.printable(page.title()) + " · Holdfast"),
                        link().withRel("icon").withHref("data:,"),
                        style(rawHtml(STYLE))),
                    body(
                        header(
                            strong("Holdfast"), visitor == null ? text("") : menu(page, visitor)),
                        main().with(page.content())))
                .withLang("en"));
    return HttpResponse.create()
        .withEntity(ContentTypes.TEXT_HTML_UTF8, document)
        .addHeader(RawHeader.create("Content-Security-Policy", POLICY))
        .addHeader(RawHeader.create("Referrer-Policy", "same-origin"));
  }

  private static DomContent menu(Page page, Visitor visitor) {
    return each(
        nav(
            entry(page, "Attention", "./"),
            entry(page, "Sessions", "sessions"),
            entry(page, "Schedules", "schedules"),
            entry(page, "Receipts", "receipts"),
            entry(page, "Store", "store")),
        form(
                Visitor.hidden("proof", visitor.identity().proof()),
                Parts.foreign(visitor.identity().name()),
                // An application's own sign-in has no proof, and is not the console's to end.
                visitor.identity().proof().isEmpty() ? Parts.NOTHING : button("Sign out"))
            .withMethod("post")
            .withAction("sign-out"));
  }

  private static DomContent entry(Page page, String name, String target) {
    return a(name).withHref(target).condAttr(page.section().equals(name), "aria-current", "page");
  }
}
