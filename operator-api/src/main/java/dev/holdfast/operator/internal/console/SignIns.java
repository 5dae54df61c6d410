package dev.holdfast.operator.internal.console;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.operator.internal.http.Credentials;
import dev.holdfast.operator.internal.http.Exchange;
import dev.holdfast.operator.internal.http.Identity;
import java.time.Duration;
import java.util.HexFormat;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.pekko.http.javadsl.model.HttpHeader;
import org.apache.pekko.http.javadsl.model.HttpRequest;
import org.apache.pekko.http.javadsl.model.headers.Cookie;
import org.apache.pekko.http.javadsl.model.headers.RawHeader;

/** Signed cookies. They never hold a token, and any node with the same token honours them. */
record SignIns(Credentials credentials, Duration lifetime) {
  private static final Pattern COOKIE =
      Pattern.compile("((\\d{1,18})\\.((?:[0-9a-f]{2})+))\\.([0-9a-f]{64})");

  Optional<Identity> identify(HttpRequest request) {
    return credentials
        .identify(request)
        .or(() -> {
          for (HttpHeader header : request.getHeaders()) {
            if (header instanceof Cookie cookies) {
              for (var cookie : cookies.getCookies()) {
                Optional<Identity> found =
                    cookie.name().equals(cookieName(request))
                        ? holderOf(cookie.value())
                        : Optional.empty();
                if (found.isPresent()) {
                  return found;
                }
              }
            }
          }
          return Optional.empty();
        });
  }

  private Optional<Identity> holderOf(String cookie) {
    Matcher parts = COOKIE.matcher(cookie);
    if (!parts.matches() || Long.parseLong(parts.group(2)) <= System.currentTimeMillis()) {
      return Optional.empty();
    }
    return credentials.holders().stream()
        .filter(holder -> holder.token().signed("cookie " + parts.group(1), parts.group(4)))
        .findFirst()
        .map(holder ->
            holder
                .identity()
                .calling(new String(HexFormat.of().parseHex(parts.group(3)), UTF_8))
                .withProof(holder.token().sign("form " + parts.group(1))));
  }

  /** The cookie for the holder of {@code secret}, who may leave {@code name} empty. */
  Optional<HttpHeader> begin(Exchange exchange, String secret, String name) {
    return credentials.holders().stream()
        .filter(holder -> holder.token().is(secret))
        .findFirst()
        .map(holder -> {
          String typed = Exchange.operator(name.isEmpty() ? "console" : name);
          String claim =
              (System.currentTimeMillis() + lifetime.toMillis())
                  + "."
                  + HexFormat.of().formatHex(typed.getBytes(UTF_8));
          return cookie(exchange, claim + "." + holder.token().sign("cookie " + claim), lifetime);
        });
  }

  HttpHeader end(Exchange exchange) {
    return cookie(exchange, "", Duration.ZERO);
  }

  /** Browsers share cookies among ports, so the name tells nodes apart. */
  private static String cookieName(HttpRequest request) {
    return "holdfast-" + request.getUri().port();
  }

  /** With no Path it belongs to the console's folder. */
  private HttpHeader cookie(Exchange exchange, String value, Duration age) {
    boolean secure = exchange.header("Origin").orElse("").startsWith("https:");
    return RawHeader.create(
        "Set-Cookie",
        cookieName(exchange.request())
            + "="
            + value
            + "; Max-Age="
            + age.toSeconds()
            + "; HttpOnly; SameSite=Lax"
            + (secure ? "; Secure" : ""));
  }
}
