package dev.holdfast.operator;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.typesafe.config.ConfigFactory;
import dev.holdfast.operator.client.RemoteAdmin;
import dev.holdfast.operator.internal.console.Console;
import dev.holdfast.operator.internal.http.Credentials;
import dev.holdfast.persistence.testing.Backend;
import dev.holdfast.persistence.testing.TestDatabase;
import dev.holdfast.session.Resolution;
import dev.holdfast.session.SessionId;
import dev.holdfast.session.SessionStatus;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Who may do what, and under which name it is recorded. */
class RolesTest {
  private static final List<String> ROLES =
      List.of("call", "view", "approve", "operate", "administer");
  private static final String TOKENS =
      ROLES.stream()
          .map(role ->
              "holdfast.http.tokens.%1$s-holder { secret = the-secret-of-the-%1$s-token, roles = [%1$s] }\n"
                  .formatted(role))
          .collect(Collectors.joining());

  private static final String VIEWERS = "view approve operate administer";
  private static final String OPERATORS = "operate administer";

  /**
   * By the last word of its path, who may use what is not simply for viewers to get and operators
   * to post.
   */
  private static final Map<String, String> EXCEPTIONS =
      Map.ofEntries(
          Map.entry("turns", "call administer"),
          Map.entry("signals", "call administer"),
          // Setting one takes both operate and call.
          Map.entry("{schedule}", "administer"),
          Map.entry("progress", "call " + VIEWERS),
          Map.entry("waiting", "call " + VIEWERS),
          Map.entry("openapi.json", "call " + VIEWERS),
          Map.entry("approve", "approve administer"),
          Map.entry("erase", "administer"),
          Map.entry("backup", "administer"),
          Map.entry("back-up", "administer"),
          Map.entry("rewrite", "administer"),
          Map.entry("accept-head", "administer"),
          Map.entry("waive-mirror", "administer"));

  @TempDir Path folder;

  private static String secret(String role) {
    return "the-secret-of-the-" + role + "-token";
  }

  private static Caller bearer(Shop shop, String token) {
    return new Caller(shop.url, Map.of("Authorization", "Bearer " + token));
  }

  private static void expect(Caller.Reply reply, String role, String path, boolean posted) {
    String allowed =
        EXCEPTIONS.getOrDefault(
            path.replaceFirst("\\?.*", "").replaceFirst(".*/", ""), posted ? OPERATORS : VIEWERS);
    if (List.of(allowed.split(" ")).contains(role)) {
      assertThat(reply.status()).as(role + " " + path).isNotIn(401, 403, 500);
    } else {
      assertThat(reply.status()).as(role + " " + path).isEqualTo(403);
      assertThat(reply.text()).contains("needs the role", role + "-holder does not have");
    }
  }

  @Test
  void everyEndpointPageAndFormAdmitsItsRolesAlone() {
    try (Shop shop = new Shop(Backend.H2.create(folder), TOKENS)) {
      Caller stranger = new Caller(shop.url, Map.of());
      for (String role : ROLES) {
        Caller.DESCRIPTION
            .path("paths")
            .properties()
            .forEach(entry -> {
              // No such session or agent exists, and no body is valid, so what is admitted changes
              // nothing.
              String path = "/api" + entry.getKey().replaceAll("\\{\\w+}", "none");
              boolean posted = entry.getValue().has("post");
              Function<Caller, Caller.Reply> send =
                  caller ->
                      posted
                          ? caller.post(path, "[]")
                          : path.endsWith(".json")
                              ? caller.send("", caller.request(path))
                              : caller.get(path);
              expect(send.apply(bearer(shop, secret(role))), role, entry.getKey(), posted);
              assertThat(send.apply(stranger).status()).as(path).isEqualTo(401);
            });
        Forms forms = Forms.signIn(shop, secret(role), "");
        for (String action : Console.actions()) {
          expect(forms.post(action + "?id=none/none", "folder=~"), role, action, true);
          assertThat(stranger.post("/console/" + action, "proof=" + forms.proof()).status())
              .as(action)
              .isEqualTo(401);
        }
        for (String page :
            List.of(
                "",
                "doubts",
                "keys",
                "failures",
                "schedules",
                "sessions",
                "session",
                "records",
                "record",
                "state",
                "receipts",
                "receipt",
                "store")) {
          expect(forms.caller().get("/console/" + page), role, page, false);
          assertThat(stranger.get("/console/" + page).status()).as(page).isEqualTo(401);
        }
      }
    }
  }

  @Test
  void anActionIsRecordedUnderItsTokensNameWhateverItsSenderTypes() {
    try (Shop shop = new Shop(Backend.H2.create(folder), TOKENS)) {
      SessionId id = shop.awaitingApproval("s", "Charged twice");
      String page = "/console/session?id=" + id;
      assertThat(bearer(shop, secret("view")).get(page).text())
          .contains("the role approve")
          .doesNotContain("method=\"post\" action=\"approve", "action=\"erase");
      assertThat(
              Forms.signIn(shop, secret("approve"), "boss")
                  .post("approve?id=" + id, "answer=yes&call=" + shop.pendingCall(id))
                  .status())
          .isEqualTo(303);
      shop.awaitStatus(id, SessionStatus.IN_DOUBT);
      new RemoteAdmin(shop.url, Shop.TOKEN, "ops")
          .resolve(id, shop.pendingCall(id), new Resolution.Failed("No"), "approve-holder");
      assertThat(shop.history(shop.awaitStatus(id, SessionStatus.IDLE)))
          .anyMatch(line -> line.endsWith("approved by approve-holder"))
          .anyMatch(line -> line.endsWith("declared failed by administrator (approve-holder)"));

      new RemoteAdmin(shop.url, secret("administer"), "ops").erase(id, "boss");
      shop.admin.erase(id, "a latecomer");
      assertThat(bearer(shop, secret("view")).get(page).text())
          .contains("Erased by administer-holder at <time");
      assertThat(shop.admin.verify(_ -> {}).damage()).isEmpty();
    }
  }

  @Test
  void anApplicationSuppliesItsOwnIdentities() {
    Authenticator byHeader =
        request ->
            request
                .getHeader("X-User")
                .map(user ->
                    new Operator(
                        user.value(),
                        Set.of(user.value().equals("ann") ? Role.APPROVE : Role.CALL)));
    TestDatabase database = Backend.H2.create(folder);
    SessionId id;
    try (Shop shop = new Shop(database, "")) {
      id = shop.awaitingApproval("s", "");
    }
    try (Shop shop = new Shop(database, "", byHeader)) {
      Caller ann = new Caller(shop.url, Map.of("X-User", "ann"));
      String answer = "answer=no&call=" + shop.pendingCall(id);
      assertThat(bearer(shop, Shop.TOKEN).get("/console/").text())
          .contains("The application did not identify you");
      assertThat(
              Stream.of(ann, ann.with("X-User", "bob"), bearer(shop, Shop.TOKEN))
                  .map(caller -> caller.get("/own").status()))
          .containsExactly(200, 403, 401);
      assertThat(
              ann.with("Sec-Fetch-Site", "cross-site")
                  .post("/console/approve?id=" + id, answer)
                  .status())
          .isEqualTo(403);
      assertThat(ann.post("/console/approve?id=" + id, answer).status()).isEqualTo(303);
      assertThat(shop.history(id)).anyMatch(line -> line.endsWith("denied by ann"));
    }
  }

  @Test
  void aTokenThatIsWronglySetIsNamedWithoutItsSecret() {
    Map.of(
            "a { secret = short-one, roles = [view] }",
            "16 to 512",
            "a { secret = a-secret-of-some-length, roles = [boss] }",
            "roles must be",
            "a { roles = [view] }",
            "secret",
            "a { secret = " + Shop.TOKEN + ", roles = [view] }",
            "of its own")
        .forEach((setting, cause) ->
            assertThatThrownBy(() -> Credentials.of(Shop.TOKEN, ConfigFactory.parseString(setting)))
                .hasMessageContainingAll("holdfast.http.tokens.a", cause)
                .hasMessageNotContainingAny("short-one", "some-length", Shop.TOKEN));
  }
}
