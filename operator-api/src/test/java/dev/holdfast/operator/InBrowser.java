package dev.holdfast.operator;

import dev.holdfast.operator.internal.http.Urls;
import dev.holdfast.persistence.testing.Backend;
import dev.holdfast.session.SessionId;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

/** Gives each test a shop of its own, and a browser that is signed in to it. */
abstract class InBrowser {
  static Browser browser;

  @TempDir Path folder;
  Shop shop;

  @BeforeAll
  static void startBrowser() {
    browser = new Browser();
  }

  @AfterAll
  static void stopBrowser() {
    if (browser != null) {
      browser.close();
    }
  }

  @BeforeEach
  void openShop() {
    shop = new Shop(Backend.H2.create(folder), "");
    browser.forgetCookies();
    open("");
    browser.type("operator", "ops");
    browser.type("token", Shop.TOKEN);
    browser.click("Sign in");
  }

  @AfterEach
  void closeShop() {
    shop.close();
  }

  void open(String page) {
    browser.open(shop.url + "/console/" + page);
  }

  void open(SessionId id) {
    open(Urls.with("session", "id", id));
  }

  Caller api() {
    return new Caller(shop.url, Map.of("Authorization", "Bearer " + Shop.TOKEN));
  }
}
