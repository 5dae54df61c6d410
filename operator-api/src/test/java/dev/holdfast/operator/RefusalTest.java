package dev.holdfast.operator;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.operator.internal.http.Token;
import dev.holdfast.persistence.testing.Backend;
import dev.holdfast.session.SessionId;
import dev.holdfast.session.SessionStatus;
import java.io.ByteArrayInputStream;
import java.net.http.HttpRequest;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Each bad request gets its status and a message that names the cause, and changes nothing. */
class RefusalTest {
  private static final String AT = "/api/sessions/refunds/waiting";
  private static final String PAGE = "?id=refunds/waiting";

  @TempDir static Path folder;
  private static Shop shop;
  private static Caller stranger;
  private static Caller api;
  private static String call;
  private static String yes;
  private static List<Object> before;

  @BeforeAll
  static void start() {
    shop = new Shop(Backend.H2.create(folder), "");
    stranger = new Caller(shop.url, Map.of());
    api = stranger.with("Authorization", "Bearer " + Shop.TOKEN);
    call = shop.pendingCall(shop.awaitingApproval("waiting", ""));
    yes = "{\"call\":\"" + call + "\",\"approved\":true}";
    before = contents();
  }

  private static List<Object> contents() {
    return List.of(
        shop.admin.sessions(null, "", null, 100),
        shop.admin.verify(checked -> {}),
        List.copyOf(shop.payments));
  }

  @AfterEach
  void nothingChanged() {
    assertThat(contents()).isEqualTo(before);
  }

  @AfterAll
  static void theSameRequestWorksWhenItIsRight() {
    try (Shop closing = shop) {
      assertThat(api.post(AT + "/approve", yes).status()).isEqualTo(204);
      closing.awaitStatus(SessionId.parse("refunds/waiting"), SessionStatus.IDLE);
      assertThat(closing.payments).hasSize(1);
    }
  }

  @Test
  void everyEndpointNeedsTheToken() {
    Caller wrong = stranger.with("Authorization", "Bearer " + Shop.TOKEN + "x");
    Caller.DESCRIPTION
        .path("paths")
        .properties()
        .forEach(entry -> {
          String path =
              "/api"
                  + entry
                      .getKey()
                      .replace("{agent}/{name}", "refunds/waiting")
                      .replaceAll("\\{\\w+}", "any");
          Function<Caller, Caller.Reply> send =
              caller -> entry.getValue().has("get") ? caller.get(path) : caller.post(path, yes);
          assertThat(send.apply(stranger).error())
              .as(path)
              .startsWith("401 unauthorized: Send the node's token");
          assertThat(send.apply(wrong).error())
              .as(path)
              .isEqualTo("401 unauthorized: The token is not this node's");
        });
    assertThat(stranger.get(AT).headers().firstValue("WWW-Authenticate"))
        .hasValueSatisfying(value -> assertThat(value).startsWith("Bearer"));
    assertThatThrownBy(() -> new Token("short")).hasMessageContaining("16 to 512 characters");
  }

  @Test
  void aMalformedBodyIsNamed() {
    Map.of(
            yes.substring(0, 20),
            "not valid JSON",
            yes + "{}",
            "not valid JSON",
            "[".repeat(5000),
            "not valid JSON",
            yes.replace("}", ",\"approved\":false}"),
            "Duplicate field 'approved'",
            "[]",
            "must be a JSON object",
            "",
            "needs call: a string",
            yes.replace("true", "\"no\""),
            "needs approved: true or false",
            yes.replace("approved", "aproved"),
            "has a field aproved",
            yes.replace("}", ",\"operator\":\" \"}"),
            "operator's name")
        .forEach((body, cause) ->
            assertThat(api.post(AT + "/approve", body).error())
                .startsWith("400 bad-request")
                .contains(cause));
    assertThat(api.post(AT + "/turns", "{\"request\":{}}").error())
        .startsWith("400")
        .contains("Idempotency-Key");
    assertThat(api.with("Idempotency-Key", "k").post(AT + "x/turns", "{\"request\":[1]}").error())
        .startsWith("400")
        .contains("does not fit this agent");
    assertThat(api.post("/api/store/repair", "{\"from\":\"jdbc:h2:mem:other\"}").error())
        .startsWith("400")
        .contains("a backup is a folder");
  }

  @Test
  void anOversizedBodyIsRefusedWithOrWithoutALength() {
    String large = yes.replace("}", ",\"comment\":\"" + "x".repeat(9 << 20) + "\"}");
    String expected = "413 too-large: A request's body has at most 1048576 bytes";
    assertThat(api.post(AT + "/approve", large).error()).startsWith(expected);
    assertThat(
            api.send(
                    AT + "/approve",
                    api.request(AT + "/approve")
                        .POST(
                            HttpRequest.BodyPublishers.ofInputStream(
                                () -> new ByteArrayInputStream(large.getBytes(UTF_8)))))
                .error())
        .startsWith(expected);
    assertThat(stranger.post(AT + "/approve", large).status()).isEqualTo(401);
  }

  @Test
  void anUnknownIdIsNotFoundAndIsNotCreated() {
    String nobody = "/api/sessions/refunds/nobody";
    String expected = "404 not-found: There is no session refunds/nobody";
    Stream.of("", "/summary", "/timeline", "/state", "/replay", "/divergence")
        .forEach(rest -> assertThat(api.get(nobody + rest).error()).as(rest).isEqualTo(expected));
    Map.of(
            "/approve",
            yes,
            "/resolve",
            "{\"call\":\"1.1\",\"outcome\":\"retry\"}",
            "/cancel",
            "",
            "/repair",
            "",
            "/erase",
            "",
            "/fork",
            "{\"turn\":1,\"name\":\"n\"}")
        .forEach((rest, body) ->
            assertThat(api.post(nobody + rest, body).error())
                .as(rest)
                .startsWith("404 not-found")
                .contains("refunds/nobody"));
    assertThat(
            api.with("Idempotency-Key", "k")
                .post("/api/sessions/other/a/turns", "{\"request\":1}")
                .error())
        .startsWith("404")
        .contains("only for [refunds]");
    assertThat(api.post(AT + "/approve", yes.replace(call, "9.9")).error())
        .startsWith("409 refused")
        .contains("9.9");
    assertThat(api.post("/api/store/accept-head", "{\"stream\":\"nobody\"}").error())
        .startsWith("4")
        .contains("nobody");
    assertThat(api.get("/console/session?id=refunds/nobody").status()).isEqualTo(404);
    assertThat(api.get("/console/receipt?number=7").status()).isEqualTo(404);
  }

  @Test
  void aBadPathOrQueryIsNamed() {
    assertThat(api.get("/api/nothing").error()).startsWith("404");
    assertThat(api.get(AT + "/erase").error())
        .isEqualTo("405 method-not-allowed: This path takes POST");
    Map.of(
            "limit=0",
            "limit must be",
            "limit=99999999999999999999",
            "limit must be",
            "status=lost",
            "no status lost",
            "after=x",
            "agent/name",
            "prefix=%00",
            "NUL")
        .forEach((query, cause) ->
            assertThat(api.get("/api/sessions?" + query).error())
                .startsWith("400")
                .contains(cause));
  }

  @Test
  void theConsoleShowsNothingWithoutAValidSignIn() {
    String cookie = signIn().headers().get("Cookie");
    String forged = cookie.replaceFirst("=\\d", "=9");
    String expired =
        cookie.replaceFirst("=.*", "=1.61.") + new Token(Shop.TOKEN).sign("cookie 1.61");
    for (Caller caller :
        List.of(
            stranger,
            stranger.with("Cookie", forged),
            stranger.with("Cookie", expired),
            stranger.with("Cookie", cookie.replaceFirst("-\\d+=", "-1=")))) {
      assertThat(caller.get("/console/session" + PAGE))
          .matches(reply -> reply.status() == 401 && !reply.text().contains("large-refund"));
    }
    assertThat(stranger.post("/console/sign-in", "operator=ops&token=wrong"))
        .matches(
            reply -> reply.status() == 401 && reply.headers().firstValue("Set-Cookie").isEmpty());
    assertThat(stranger.with("Cookie", cookie).get(AT).status())
        .as("the API takes no cookie")
        .isEqualTo(401);
    assertThat(
            stranger
                .post("/console/sign-in", "operator=ops&next=//127.0.0.1:1/&token=" + Shop.TOKEN)
                .headers()
                .firstValue("Location"))
        .hasValue("./");
  }

  @Test
  void anotherSiteCannotPressAButton() {
    Caller browser = signIn();
    String proof =
        Pattern.compile("name=\"proof\" value=\"(\\w+)\"")
            .matcher(browser.get("/console/").text())
            .results()
            .findFirst()
            .orElseThrow()
            .group(1);
    String form = "answer=yes&call=" + call;
    assertThat(browser.post("/console/approve" + PAGE, form).status()).isEqualTo(403);
    for (Map.Entry<String, String> foreign :
        Map.of("Origin", "http://127.0.0.1:1", "Sec-Fetch-Site", "same-site").entrySet()) {
      assertThat(
              browser
                  .with(foreign.getKey(), foreign.getValue())
                  .post("/console/approve" + PAGE, form + "&proof=" + proof)
                  .status())
          .isEqualTo(403);
      assertThat(api.with(foreign.getKey(), foreign.getValue()).post(AT + "/approve", yes).error())
          .startsWith("403 forbidden");
    }
    assertThat(browser.get("/console/approve" + PAGE + "&" + form + "&proof=" + proof).status())
        .isEqualTo(404);
    assertThat(
            browser
                .with("Origin", "http://" + shop.url.getAuthority())
                .post("/console/erase" + PAGE, "proof=" + proof)
                .text())
        .contains("type erase to confirm");
  }

  private static Caller signIn() {
    String cookie =
        stranger
            .post("/console/sign-in", "operator=ops&token=" + Shop.TOKEN)
            .headers()
            .firstValue("Set-Cookie")
            .orElseThrow();
    assertThat(cookie).contains("HttpOnly", "SameSite").doesNotContain(Shop.TOKEN);
    return stranger.with("Cookie", cookie.substring(0, cookie.indexOf(';')));
  }
}
