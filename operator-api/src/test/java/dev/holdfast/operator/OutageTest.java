package dev.holdfast.operator;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import dev.holdfast.faults.storage.Row;
import dev.holdfast.faults.storage.StorageFaults;
import dev.holdfast.operator.admin.Views;
import dev.holdfast.persistence.concurrent.Futures;
import dev.holdfast.session.Call;
import dev.holdfast.session.Limit;
import dev.holdfast.session.Schedule;
import dev.holdfast.session.SessionId;
import dev.holdfast.session.SessionStatus;
import dev.holdfast.session.archive.HaltedCall;
import java.io.IOException;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** An engineer on call, in a real browser. */
class OutageTest extends InBrowser {
  @Test
  @Tag("long")
  void fiveHundredEffectsInDoubtAreSettledInAFewClicksEachOnce() throws IOException {
    shop.down = true;
    IntStream.range(0, 501)
        .mapToObj(i -> shop.session("c" + i).submit("r", new Shop.Order("order-" + i, 100, "")))
        .toList()
        .forEach(Futures::join);
    await()
        .atMost(Duration.ofMinutes(1))
        .until(() -> shop.admin.doubts(null, null, null).calls().size() == 501);
    List<String> keys = List.copyOf(shop.payments);
    assertThat(api().get("/console/keys?tool=refund").text().lines())
        .containsExactlyInAnyOrderElementsOf(keys);
    assertThat(api().get("/api/doubts?tool=other").json().path("calls")).isEmpty();
    JsonNode listed = api().get("/api/doubts?tool=refund").json().path("calls");

    shop.awaitingApproval("customer-58", "Never arrived");
    open("");
    browser.awaitText("refund: 501 effects");
    browser.inspect("outage");
    assertThat(browser.text()).contains(listed.at("/0/cause").asText(), " ago");
    browser.clicks = 0;
    browser.click("501 effects");
    browser.inspect("doubts");
    SessionId latecomer = shop.inDoubt("latecomer");
    shop.down = false;
    browser.untick(0);
    browser.doubleClick("It never arrived");
    assertThat(browser.clicks).isLessThanOrEqualTo(5);
    assertThat(browser.text()).contains("Released 500 effects").doesNotContain("Could not");

    await()
        .atMost(Duration.ofMinutes(1))
        .until(() -> shop.admin.sessions(SessionStatus.IDLE, "", null, 1000).size() == 500);
    assertThat(shop.admin.doubts(null, null, null).calls())
        .extracting(HaltedCall::session)
        .containsExactly(SessionId.parse("refunds/c0"), latecomer);
    assertThat(shop.payments).hasSize(501 + 1 + 500);
    assertThat(keys).filteredOn(key -> Collections.frequency(shop.payments, key) == 2).hasSize(500);

    JsonNode again =
        api()
            .post(
                "/api/doubts/resolve",
                Views.line(Map.of("effects", listed, "outcome", "done", "result", "re-0")))
            .json();
    assertThat(again.path("settled").asInt()).isOne();
    assertThat(again.path("unsettled")).hasSize(500);
  }

  @Test
  void theFirstPageKeepsItselfUpToDate() {
    assertThat(browser.text()).contains("No session is waiting");
    shop.awaitingApproval("s", "only the shipping");
    browser.awaitText("only the shipping");
    assertThat(browser.texts("td b")).containsExactly("large-refund");
  }

  @Test
  @Tag("long")
  void eachActionTellsWhatCameOfIt() throws IOException {
    shop.down = true;
    SessionId id = shop.inDoubt("s");
    open(id);
    browser.doubleClick("Send it again");
    browser.awaitText("It was sent again, and is in doubt again");
    assertThat(browser.text()).contains("2 attempts");
    browser.click("Cancel the turn");
    browser.awaitText("cannot end until its effect in doubt is settled");
    assertThat(browser.text()).contains("The turn was cancelled by ops");
    browser.inspect("cancelled-in-doubt");

    Forms forms = Forms.signIn(shop, Shop.TOKEN, "ops");
    String form = "outcome=failed&reason=No&call=" + shop.pendingCall(id) + "&once=";
    assertThat(
            Stream.of("a", "a", "b")
                .map(once -> forms.post("resolve?id=" + id, form + once).status()))
        .containsExactly(303, 303, 409);
    assertThat(shop.history(id))
        .filteredOn(line -> line.endsWith("declared failed by ops"))
        .hasSize(1);

    shop.down = false;
    SessionId damaged = shop.idle("damaged", 3);
    shop.damage(damaged);
    open(damaged);
    browser.click("Repair");
    assertThat(browser.texts(".notice"))
        .singleElement()
        .asString()
        .startsWith("The session is still damaged");
  }

  @Test
  void aSessionThatNoNodeHostsSaysSoAndStaysListed() throws IOException {
    SessionId id = shop.inDoubt("s");
    shop.close();
    shop = new Shop(shop.database, "", _ -> Optional.of(new Operator("ops", Set.of(Role.OPERATE))));
    open(id);
    browser.click("Send it again");
    assertThat(browser.text())
        .contains("No node hosts this agent", "once a node hosts its agent")
        .doesNotContain("under way:");
    browser.inspect("not-hosted");
    browser.click("Attention");
    assertThat(browser.texts("td")).contains(id.toString(), "A node that hosts the agent refunds");
  }

  @Test
  void failedTurnsSchedulesAndLimitsHaveTheirPages() throws IOException {
    CompletableFuture<String> release = new CompletableFuture<>();
    Call<String> limited = Call.of("send", String.class).withLimit(Limit.atOnce("vendor", 5));
    Futures.join(
        shop.holdfast()
            .register(
                "mail",
                String.class,
                String.class,
                (turn, text) -> turn.effect(limited, text, (_, _) -> release.join()))
            .get("m")
            .submit("r", ""));
    try {
      Futures.join(shop.session("s").submit("r", new Shop.Order("order-1", -1, "")));
      Futures.join(
          shop.holdfast()
              .operations()
              .schedules()
              .put(
                  "nightly",
                  Schedule.every(Duration.ofHours(24)),
                  shop.session("night"),
                  new Shop.Order("order-2", 1, "")));
      open("");
      browser.click("1 turn failed lately");
      assertThat(browser.text()).contains("refunds/s, turn 1", "A refund cannot be negative");
      browser.inspect("failures");

      await().until(() -> !Futures.join(shop.holdfast().operations().limits()).isEmpty());
      browser.click("Schedules");
      assertThat(browser.text()).contains("every 24h", "vendor at once", " of 5");
      browser.click("Pause");
      browser.click("Run now");
      assertThat(browser.text()).contains("paused", "1 firing");
      browser.inspect("schedules");
    } finally {
      release.complete("sent");
    }
  }

  @Test
  void whatAJobFoundIsDatedSpecificAndUpToDate() throws IOException {
    SessionId id = shop.idle("s", 2);
    try (StorageFaults faults = StorageFaults.open(shop.database.location())) {
      faults.flip(Row.event(id.streamId(), 2), "event_payload", 12, 3);
    }
    browser.click("Store");
    browser.click("Verify");
    browser.awaitText("Press Repair to mend this");
    browser.click("Receipts");
    assertThat(browser.text()).contains("found damage that is not repaired");

    browser.click("Store");
    browser.type("form[action=back-up] [name=folder]", "~/bk");
    browser.click("Back up");
    assertThat(browser.text()).contains("Give the folder's full path");
    assertThat(browser.valueOf("folder")).isEqualTo("~/bk");
    browser.retype("folder", " " + folder.resolve("bk") + " ");
    browser.click("Back up");
    browser.awaitText("This backup lacks 1 damaged stream");
    assertThat(folder.resolve("bk")).isNotEmptyDirectory();
    assertThat(browser.texts("section:nth-of-type(2)").getFirst())
        .contains(folder.resolve("bk").toString(), " UTC by ops", id.toString());
    browser.inspect("store-results");

    shop.admin.repair(id, null, "ops");
    browser.click("Store");
    assertThat(browser.text())
        .contains("None of this damage is left", "dealt with since")
        .doesNotContain("Press Repair");
    browser.click("Attention");
    assertThat(browser.text()).doesNotContain("found damage");
  }
}
