package dev.holdfast.operator;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.persistence.testing.Backend;
import dev.holdfast.session.SessionId;
import dev.holdfast.session.SessionStatus;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** An operator's shift, in a real browser. */
class ConsoleTest {
  @TempDir Path folder;

  @Test
  @Tag("long")
  void anOperatorClearsEveryKindOfHalt() throws IOException {
    try (Browser browser = new Browser();
        Shop shop = new Shop(Backend.H2.create(folder), "")) {
      SessionId damaged = shop.idle("customer-17", 3);
      shop.idle("regular", 28);
      browser.open(shop.url + "/console");
      signIn(browser);
      assertThat(browser.text()).contains("No session is waiting for a person");
      Path backup = folder.resolve("backup");
      backUp(browser, backup);

      shop.damage(damaged);
      SessionId doubtful = shop.inDoubt("customer-204");
      SessionId asking = shop.awaitingApproval("customer-58", Shop.MARKUP);
      SessionId diverged = shop.diverged("customer-311");
      browser.click("Attention");
      assertThat(browser.texts("h2"))
          .containsExactly("Quarantined", "In doubt", "Diverged", "Awaiting approval", "Store");
      browser.inspect("attention");

      readTheReceiptAndRepair(browser, backup);
      assertThat(shop.history(shop.awaitStatus(damaged, SessionStatus.IDLE)))
          .endsWith("repair by ops");

      visit(browser, doubtful, "in-doubt");
      String key = shop.admin.detail(doubtful).pending().get(0).key();
      assertThat(browser.text()).contains(key, "the payment service closed the connection");
      browser.type("result", "\"re-by-hand\"");
      browser.click("It happened");
      assertThat(shop.history(shop.awaitStatus(doubtful, SessionStatus.IDLE)))
          .anyMatch(line -> line.endsWith("refund confirmed as done by ops"));
      assertThat(shop.admin.state(doubtful).at("/values/last-refund").asText())
          .isEqualTo("re-by-hand");
      assertThat(shop.payments).containsOnlyOnce(key);

      visit(browser, asking, "approval");
      assertThat(browser.text())
          .contains("<script>document.title='run'</script><img src=x>", "&amp;");
      browser.click("Approve");
      assertThat(shop.history(shop.awaitStatus(asking, SessionStatus.IDLE)))
          .anyMatch(line -> line.endsWith("large-refund approved by ops"))
          .last()
          .asString()
          .startsWith("turn 1 ended");

      visit(browser, diverged, "diverged");
      assertThat(browser.text()).contains("look-up-order");
      browser.click("Cancel the turn");
      shop.awaitStatus(diverged, SessionStatus.IDLE);
      browser.click("Attention");
      assertThat(browser.text()).contains("No session is waiting for a person");

      browse(browser);
      assertThat(shop.admin.summary(SessionId.parse("refunds/" + Shop.MARKUP)).status())
          .isEqualTo(SessionStatus.ERASED);
      browser.click("Sign out");
      assertThat(browser.texts("h1")).containsExactly("Sign in");
    }
  }

  static void signIn(Browser browser) throws IOException {
    browser.inspect("sign-in");
    browser.type("operator", "ops");
    browser.type("token", Shop.TOKEN);
    browser.click("Sign in");
  }

  private static void backUp(Browser browser, Path backup) throws IOException {
    browser.click("Store");
    browser.type("form[action=back-up] [name=folder]", backup.toString());
    browser.click("Back up");
    browser.awaitText("Copied and verified 2 streams");
    browser.inspect("store");
  }

  private static void visit(Browser browser, SessionId id, String picture) throws IOException {
    browser.click("Attention");
    browser.click(id.toString());
    browser.inspect(picture);
  }

  private static void readTheReceiptAndRepair(Browser browser, Path backup) throws IOException {
    browser.click("refunds/customer-17");
    browser.click("Repair");
    assertThat(browser.texts("h1 .badge")).containsExactly("quarantined");
    browser.inspect("quarantined");
    browser.click("event 2: flip at event_payload byte 12 bit 3");
    browser.inspect("receipt");
    List<String> bits = browser.texts("td:nth-child(2), td:nth-child(3)");
    int written = Integer.parseInt(bits.get(0).substring(4, 6), 16);
    assertThat(browser.texts(".hex.wide mark"))
        .hasSize(2)
        .startsWith("%02x".formatted(written ^ (1 << 3)));
    assertThat(browser.texts("td mark"))
        .containsExactly("" + ((written >> 3) & 1), "" + (~(written >> 3) & 1));

    browser.click("refunds/customer-17");
    browser.type("folder", backup.toString());
    browser.click("Repair");
    browser.click("Receipts");
    assertThat(browser.texts(".badge"))
        .containsExactlyInAnyOrder("repaired", "repaired", "unrepaired");
    browser.inspect("receipts");
  }

  private static void browse(Browser browser) throws IOException {
    browser.click("Sessions");
    browser.inspect("sessions");
    browser.type("q", "reg");
    browser.click("Search");
    assertThat(browser.texts("td a")).containsExactly("refunds/regular");
    browser.click("refunds/regular");
    assertThat(browser.texts("h3")).hasSize(10).last().asString().startsWith("Turn 28");
    browser.click("Records");
    assertThat(browser.text())
        .contains("turn 28 ended", "base snapshot")
        .doesNotContain("turn 1 started");
    browser.inspect("session");
    browser.click("First");
    browser.click("View state");
    assertThat(browser.text()).contains("after turn 1", "re-order-1").doesNotContain("order-2");
    browser.inspect("state");
    browser.type("turn", "99");
    browser.click("Show");
    assertThat(browser.text()).contains("has no finished turn");
    browser.inspect("error");

    browser.click("Back to the session");
    browser.unfold("Fork or erase");
    browser.type("name", Shop.MARKUP);
    browser.click("Fork");
    assertThat(browser.texts("h1")).containsExactly("refunds/" + Shop.MARKUP + " idle");
    browser.click("Records");
    browser.click("The whole record");
    assertThat(browser.text()).contains("\"operator\" : \"ops\"");
    browser.inspect("record");
    browser.click("refunds/");
    browser.unfold("Fork or erase");
    browser.inspect("actions");
    browser.type("confirm", "erase");
    browser.click("Erase");
  }
}
