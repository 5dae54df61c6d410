package dev.holdfast.operator;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.operator.admin.Views;
import dev.holdfast.operator.client.RemoteAdmin;
import dev.holdfast.persistence.concurrent.Futures;
import dev.holdfast.persistence.testing.Backend;
import dev.holdfast.session.Approval;
import dev.holdfast.session.Session;
import dev.holdfast.session.SessionId;
import dev.holdfast.session.SessionStatus;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Actions that name what they act on, through the API and in a real browser. */
class HaltActionsTest {
  private static final String AT = "/api/sessions/refunds/";

  @TempDir Path folder;

  private static Caller api(Shop shop) {
    return new Caller(
        shop.url, Map.of("Authorization", "Bearer " + Shop.TOKEN, "Idempotency-Key", "halting"));
  }

  @Test
  void aStuckTurnIsListedWithItsCauseAndResumed() {
    try (Shop shop = new Shop(Backend.H2.create(folder), "")) {
      Caller api = api(shop);
      String request = Views.line(Map.of("request", new Shop.Order("order-5", 500, "")));
      SessionId id = shop.stuck("s");

      assertThat(
              api.get("/api/sessions?status=stuck").json().at("/sessions/0/stuckOn/type").asText())
          .isEqualTo("java.lang.OutOfMemoryError");
      assertThat(api.post(AT + "s/turns", request).error()).startsWith("409 stuck");
      assertThat(api.post(AT + "s/cancel", "{\"turn\":2}").error()).startsWith("409 refused");
      shop.crashing.clear();
      new RemoteAdmin(shop.url, Shop.TOKEN, "ops").resume(id, 1, "ops");
      assertThat(api.post(AT + "s/turns", request).json().path("reply").asText())
          .isEqualTo("Refunded re-order-5");
    }
  }

  @Test
  void pollsThatGaveUpAreDroppedAndOperatorsGetThroughAFullNode() {
    try (Shop shop =
        new Shop(
            Backend.H2.create(folder),
            "holdfast.sessions { max-waiting-requests = 20, max-queued-per-session = 20 }")) {
      Caller api = api(shop);
      SessionId id = shop.awaitingApproval("s", "");
      String request = Views.line(Map.of("request", new Shop.Order("order-8120", 129_900, "")));
      ExecutorService clients = Executors.newFixedThreadPool(15);
      List<CompletableFuture<Integer>> polls =
          IntStream.range(0, 30)
              .mapToObj(poll ->
                  CompletableFuture.supplyAsync(
                      () -> api.post(AT + "s/turns?wait=1", request).status(), clients))
              .toList();
      assertThat(polls).extracting(CompletableFuture::join).containsOnly(202);
      clients.shutdown();

      Session<Shop.Order, String> session = shop.session("s");
      List<CompletionStage<String>> asks =
          IntStream.range(0, 20)
              .mapToObj(ask -> session.ask("halting", new Shop.Order("order-8120", 129_900, "")))
              .toList();
      assertThat(api.post(AT + "s/turns", request).error()).startsWith("429 overloaded");
      assertThat(
              api.post(
                      AT + "s/approve",
                      "{\"call\":\"" + shop.pendingCall(id) + "\",\"approved\":true}")
                  .status())
          .isEqualTo(204);
      assertThat(asks).extracting(Futures::join).containsOnly("Refunded re-order-8120");
    }
  }

  @Test
  @Tag("long")
  void theConsoleResumesTurnsShowsEarlierCallsAndRefusesAStalePage() throws IOException {
    try (Browser browser = new Browser();
        Shop shop = new Shop(Backend.H2.create(folder), "")) {
      SessionId id = shop.stuck("s");
      browser.open(shop.url + "/console");
      ConsoleTest.signIn(browser);
      assertThat(browser.text()).contains("An end to java.lang.OutOfMemoryError");
      browser.click(id.toString());
      browser.inspect("stuck");
      shop.crashing.clear();
      browser.click("Run it now");
      shop.awaitStatus(id, SessionStatus.IDLE);

      Shop.Order order = new Shop.Order("order-6", 600, "Ask again");
      Futures.join(shop.session("s").submit("second", order));
      shop.awaitStatus(id, SessionStatus.AWAITING_APPROVAL);
      browser.click("Attention");
      browser.click(id.toString());
      assertThat(browser.text()).contains("This session has made this call before", "order-5");
      browser.inspect("earlier-calls");

      shop.admin.answer(id, shop.pendingCall(id), new Approval(false, "other", ""));
      shop.awaitStatus(id, SessionStatus.IDLE);
      Futures.join(shop.session("s").submit("third", order));
      shop.awaitStatus(id, SessionStatus.AWAITING_APPROVAL);
      browser.unfold("Cancel, fork or erase");
      browser.click("Cancel the turn");
      assertThat(browser.text()).contains("is in turn 3, not in turn 2");

      shop.admin.answer(id, shop.pendingCall(id), new Approval(false, "other", ""));
      shop.awaitStatus(id, SessionStatus.IDLE);
      browser.open(shop.url + "/console/session?id=refunds/s");
      browser.inspect("failed-turn");
      browser.click("Resume the turn");
      assertThat(shop.history(id)).contains("turn 3 resumed by ops");
    }
  }
}
