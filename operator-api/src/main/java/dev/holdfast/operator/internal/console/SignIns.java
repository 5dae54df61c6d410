package dev.holdfast.operator.internal.console;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.operator.internal.http.Exchange;
import dev.holdfast.operator.internal.http.Token;
import java.time.Duration;
import java.util.HexFormat;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.pekko.http.javadsl.model.HttpHeader;
import org.apache.pekko.http.javadsl.model.HttpRequest;
import org.apache.pekko.http.javadsl.model.headers.Cookie;
import org.apache.pekko.http.javadsl.model.headers.RawHeader;

/** Signed cookies. They never hold the token, and any node with the same token honours them. */
record SignIns(Token token, Duration lifetime) {
  private static final Pattern COOKIE =
      Pattern.compile("((\\d{1,18})\\.((?:[0-9a-f]{2})+))\\.([0-9a-f]{64})");

  Optional<Visitor> visitor(HttpRequest request) {
    if (token.isCarriedBy(request)) {
      return Optional.of(new Visitor("api", token.sign("form")));
    }
    for (HttpHeader header : request.getHeaders()) {
      if (header instanceof Cookie cookies) {
        for (var cookie : cookies.getCookies()) {
          Matcher parts = COOKIE.matcher(cookie.value());
          if (parts.matches()
              && token.signed("cookie " + parts.group(1), parts.group(4))
              && Long.parseLong(parts.group(2)) > System.currentTimeMillis()) {
            return Optional.of(
                new Visitor(
                    new String(HexFormat.of().parseHex(parts.group(3)), UTF_8),
                    token.sign("form " + parts.group(1))));
          }
        }
      }
    }
    return Optional.empty();
  }

  HttpHeader begin(Exchange exchange, String operator) {
    String claim =
        (System.currentTimeMillis() + lifetime.toMillis())
            + "."
            + HexFormat.of().formatHex(operator.getBytes(UTF_8));
    return cookie(exchange, claim + "." + token.sign("cookie " + claim), lifetime);
  }

  HttpHeader end(Exchange exchange) {
    return cookie(exchange, "", Duration.ZERO);
  }

  /**
   * With no Path it belongs to the console's folder. Browsers share cookies among ports, so the
   * name tells nodes apart.
   */
  private HttpHeader cookie(Exchange exchange, String value, Duration age) {
    boolean secure = exchange.header("Origin").orElse("").startsWith("https:");
    return RawHeader.create(
        "Set-Cookie",
        "holdfast-"
            + exchange.request().getUri().port()
            + "="
            + value
            + "; Max-Age="
            + age.toSeconds()
            + "; HttpOnly; SameSite=Lax"
            + (secure ? "; Secure" : ""));
  }
}
