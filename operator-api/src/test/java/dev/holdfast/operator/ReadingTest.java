package dev.holdfast.operator;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.faults.storage.Row;
import dev.holdfast.faults.storage.StorageFaults;
import dev.holdfast.operator.client.RemoteAdmin;
import dev.holdfast.persistence.concurrent.Futures;
import dev.holdfast.session.Session;
import dev.holdfast.session.SessionId;
import dev.holdfast.session.SessionStatus;
import dev.holdfast.session.Sessions;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.CompletionStage;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** An approver and a reader of sessions, in a real browser. */
class ReadingTest extends InBrowser {
  private void answer(SessionId id, String button) {
    open(shop.awaitStatus(id, SessionStatus.AWAITING_APPROVAL));
    browser.click(button);
  }

  @Test
  void anApprovalIsAtTheTopAndWhole() {
    shop.idle("s", 25);
    Futures.join(
        shop.session("s")
            .submit(
                "last",
                new Shop.Order("word ".repeat(200) + "only the shipping", 100, "Ask again")));
    open(shop.awaitStatus(SessionId.parse("refunds/s"), SessionStatus.AWAITING_APPROVAL));
    assertThat(browser.texts("section.ask").getFirst())
        .contains("only the shipping", "made this call before", "order-25");
    assertThat(browser.bottomOf("section.ask > .value")).isLessThan(500);
  }

  @Test
  void aChatReadsAsAConversationWithEachOutcomeByName() throws IOException {
    Session<String, String> chat = shop.chat("ann");
    IntStream.range(0, 7).forEach(turn -> Futures.join(chat.ask("hello-" + turn, "Hello\nagain")));
    for (String button : List.of("Deny", "Approve")) {
      CompletionStage<String> reply = chat.ask(button, "A refund, please");
      answer(chat.id(), button);
      Futures.join(reply);
    }
    shop.down = true;
    Futures.join(chat.submit("third", "Another refund"));
    answer(chat.id(), "Approve");
    shop.awaitStatus(chat.id(), SessionStatus.IN_DOUBT);
    Futures.join(chat.submit("fourth", "Are you there?"));
    open(chat.id());
    assertThat(browser.text()).contains("Queued requests", "Are you there?");
    browser.inspect("chat-in-doubt");
    browser.type("result", "{\"id\": 1");
    browser.click("It happened");
    assertThat(browser.text()).contains("not valid JSON");
    assertThat(browser.valueOf("result")).isEqualTo("{\"id\": 1");
    browser.retype("result", "Refunded by hand");
    browser.click("Settle the effect");
    Futures.join(chat.ask("fourth", "Are you there?"));

    open(chat.id());
    assertThat(browser.texts(".call .badge"))
        .containsExactly(
            "denied by ops",
            "approved by ops",
            "done",
            "approved by ops",
            "confirmed as done by ops");
    browser.unfold("confirmed as done");
    assertThat(browser.text())
        .contains(
            "Hello\nagain",
            "I will refund it.",
            "That is all.\nAnything else?",
            "so it did not run",
            "2,400 tokens in, 60 out",
            "A-17",
            "Refunded by hand")
        .doesNotContain("\\n", "{", shop.admin.detail(chat.id()).digest().substring(0, 12));
    assertThat(browser.bottomOf("#conversation")).isLessThan(3000);
    browser.inspect("chat");
    browser.click("Earlier turns");
    assertThat(browser.texts("h3")).singleElement().asString().startsWith("Turn 1 ");
  }

  @Test
  void aParentAndItsChildLinkToEachOther() {
    Sessions<String, String> triage =
        shop.holdfast()
            .register(
                "triage",
                String.class,
                String.class,
                (turn, order) -> turn.ask(shop.session("child"), new Shop.Order(order, 1, "")));
    Futures.join(triage.get("t").ask("r", "order-1"));
    open(triage.get("t").id());
    browser.click("refunds/child");
    assertThat(browser.texts(".request a")).containsExactly("Request", "triage/t");
  }

  @Test
  void forksAndParentsLinkToEachOtherAndADamagedParentCanBeClosed() throws IOException {
    SessionId parent = shop.idle("parent", 5);
    open(parent);
    browser.unfold("Fork or erase");
    browser.type("name", "  first ");
    browser.click("Fork");
    assertThat(browser.texts("h1")).containsExactly("refunds/first idle");
    assertThat(browser.text()).contains("Forked by ops", "Its turns up to 5 are in refunds/parent");
    open("state?id=refunds/first&turn=2");
    assertThat(browser.texts("h1")).containsExactly("State of refunds/parent after turn 2");
    open(parent);
    assertThat(browser.texts(".note a")).containsExactly("refunds/first");

    try (StorageFaults faults = StorageFaults.open(shop.database.location())) {
      faults.overwrite(Row.event(parent.streamId(), 8), "event_payload", 5, new byte[24]);
    }
    open(parent);
    browser.unfold("Fork or erase");
    browser.type("keep", "1");
    browser.type("name", "second");
    browser.click("Fork");
    browser.click("refunds/parent");
    assertThat(browser.text()).contains("It goes on in refunds/second");
    browser.inspect("forked-parent");
    browser.type("confirm", "erase");
    browser.click("Close and erase");
    assertThat(browser.text()).contains("Erased by ops at 20", "It goes on in refunds/second");
    browser.click("Attention");
    assertThat(browser.text()).contains("No session is waiting");
  }

  @Test
  void linksSurviveASignInAndOddNamesAreFound() {
    shop.idle("ann@example.com", 1);
    shop.idle("..", 1);
    browser.click("Sign out");
    open("session?id=refunds/ann@example.com");
    browser.type("operator", "ops");
    browser.type("token", "not-the-right-token");
    browser.click("Sign in");
    assertThat(browser.valueOf("operator")).isEqualTo("ops");
    browser.type("token", Shop.TOKEN);
    browser.click("Sign in");
    assertThat(browser.texts("h1")).containsExactly("refunds/ann@example.com idle");

    browser.click("Sessions");
    browser.type("q", " EXAMPLE ");
    browser.click("Search");
    assertThat(browser.texts("td a")).containsExactly("refunds/ann@example.com");
    browser.click("Sessions");
    browser.click("refunds/..");
    assertThat(browser.texts("h1")).containsExactly("refunds/.. idle");
    assertThat(
            new RemoteAdmin(shop.url, Shop.TOKEN, "ops")
                .detail(SessionId.parse("refunds/.."))
                .turns())
        .isOne();
  }

  @Test
  void aFullPageOfReceiptsLeadsToNoEmptyOne() {
    SessionId id = shop.idle("s", 14);
    for (int record = 1; record <= 26; record++) {
      try (StorageFaults faults = StorageFaults.open(shop.database.location())) {
        faults.flip(Row.event(id.streamId(), record), "event_payload", 12, 3);
      }
      if (record >= 25) {
        shop.admin.repair(id, null, "ops");
        open("receipts");
        assertThat(browser.texts("tbody tr")).hasSize(25);
        assertThat(browser.texts(".pager a")).hasSize(record - 25);
      }
    }
  }
}
