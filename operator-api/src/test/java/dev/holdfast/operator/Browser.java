package dev.holdfast.operator;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.File;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Assumptions;
import org.openqa.selenium.By;
import org.openqa.selenium.OutputType;
import org.openqa.selenium.WebDriverException;
import org.openqa.selenium.WebElement;
import org.openqa.selenium.chrome.ChromeDriver;
import org.openqa.selenium.chrome.ChromeDriverService;
import org.openqa.selenium.chrome.ChromeOptions;
import org.openqa.selenium.interactions.Actions;

/** Headless Chromium, found on PATH. */
final class Browser implements AutoCloseable {
  private static final Path SCREENSHOTS = Path.of("target", "screenshots");
  private static final int WIDE = 1100;
  private static final int NARROW = 375;

  private final ChromeDriver driver;
  int clicks;

  /** Without a browser the test is left out, or with -Dholdfast.browser=required fails. */
  Browser() {
    Path profile = Path.of("target", "chromium-" + UUID.randomUUID()).toAbsolutePath();
    Optional<File> chromium = onPath("chromium", "chromium-browser", "google-chrome");
    Optional<File> chromedriver = onPath("chromedriver");
    if (chromium.isEmpty() || chromedriver.isEmpty()) {
      String what =
          "the console's test in a browser (chromium and chromedriver are not both on PATH)";
      assertThat(System.getProperty("holdfast.browser"))
          .as("This run would leave out " + what)
          .isNotEqualTo("required");
      // The build sends System.err to a file, but shows the process's own standard error.
      new PrintStream(new FileOutputStream(FileDescriptor.err), true, UTF_8)
          .println("[WARNING] Left out: " + what);
      Assumptions.abort(what);
    }
    ChromeOptions options =
        new ChromeOptions()
            .setBinary(chromium.get())
            .addArguments(
                "--headless",
                "--disable-gpu",
                "--disable-quic",
                "--no-first-run",
                "--disable-background-networking",
                "--disable-component-update",
                "--disable-sync",
                "--disable-dev-shm-usage",
                "--hide-scrollbars",
                "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
                "--user-data-dir=" + profile);
    if (System.getProperty("user.name").equals("root")) {
      options.addArguments("--no-sandbox");
    }
    driver =
        new ChromeDriver(
            new ChromeDriverService.Builder()
                .usingDriverExecutable(chromedriver.get())
                .withTimeout(Duration.ofMinutes(1))
                .build(),
            options);
    resize(WIDE, 800);
  }

  private static Optional<File> onPath(String... names) {
    return Stream.of(names)
        .flatMap(name ->
            Pattern.compile(File.pathSeparator)
                .splitAsStream(System.getenv("PATH"))
                .map(folder -> new File(folder, name)))
        .filter(File::canExecute)
        .findFirst();
  }

  void forgetCookies() {
    driver.executeCdpCommand("Network.clearBrowserCookies", Map.of());
  }

  void open(String url) {
    driver.get(url);
  }

  /**
   * Follows the first link, or presses the first button, whose text has this in it or whose title
   * it is, and waits for the next page.
   */
  void click(String text) {
    press(text, WebElement::click);
  }

  void doubleClick(String text) {
    press(text, target -> new Actions(driver).doubleClick(target).perform());
  }

  private void press(String text, Consumer<WebElement> gesture) {
    clicks++;
    eventually(() -> {
      WebElement target =
          driver.findElement(
              By.xpath("(//a | //button)[contains(., '" + text + "') or @title = '" + text + "']"));
      driver.executeScript("window.left = true", target);
      gesture.accept(target);
    });
    eventually(() ->
        assertThat(
                driver.executeScript("return !window.left && document.readyState === 'complete'"))
            .as(text)
            .isEqualTo(true));
  }

  void unfold(String text) {
    driver.findElement(By.xpath("//summary[contains(., '" + text + "')]")).click();
  }

  /** {@code field} is a name or a selector. */
  void type(String field, String text) {
    driver.findElements(field.contains("[") ? By.cssSelector(field) : By.name(field)).stream()
        .filter(WebElement::isDisplayed)
        .findFirst()
        .orElseThrow()
        .sendKeys(text);
  }

  void retype(String field, String text) {
    driver.findElement(By.name(field)).clear();
    type(field, text);
  }

  String valueOf(String field) {
    return driver.findElement(By.name(field)).getDomProperty("value");
  }

  void untick(int box) {
    clicks++;
    driver.findElements(By.cssSelector("[type=checkbox]")).get(box).click();
  }

  /** How far down the page the first such element ends, in pixels. */
  long bottomOf(String selector) {
    return (Long)
        script(
            "return Math.round(document.querySelector(arguments[0]).getBoundingClientRect().bottom + scrollY)",
            selector);
  }

  String text() {
    return texts("main").getFirst();
  }

  List<String> texts(String selector) {
    return ((List<?>)
            script(
                "return Array.from(document.querySelectorAll(arguments[0]), each => each.innerText.trim())",
                selector))
        .stream().map(String.class::cast).toList();
  }

  /** Runs on a whole page, also when that is reloading itself. */
  private Object script(String code, Object... arguments) {
    AtomicReference<Object> result = new AtomicReference<>();
    eventually(() ->
        result.set(
            driver.executeScript(
                "if (document.readyState !== 'complete') throw 'loading'; " + code, arguments)));
    return result.get();
  }

  /** Commands can fail while one page gives way to the next. */
  private void eventually(org.awaitility.core.ThrowingRunnable check) {
    await()
        .pollInSameThread()
        .pollDelay(Duration.ZERO)
        .pollInterval(Duration.ofMillis(20))
        .atMost(Duration.ofSeconds(60))
        .ignoreExceptionsInstanceOf(WebDriverException.class)
        .untilAsserted(check);
  }

  void awaitText(String expected) {
    eventually(() -> assertThat(text()).contains(expected));
  }

  /**
   * Checks that the page is styled, loads nothing and fits both widths. With
   * -Dholdfast.screenshots, saves them.
   */
  void inspect(String name) throws IOException {
    assertThat(
            script(
                "return [getComputedStyle(document.body).margin, performance.getEntriesByType('resource').length, document.querySelectorAll('script, img').length].join()"))
        .as(name)
        .isEqualTo("0px,0,0");
    for (int width : new int[] {NARROW, WIDE}) {
      resize(width, 800);
      assertThat((Long) script("return document.documentElement.scrollWidth"))
          .as(name)
          .isLessThanOrEqualTo(width);
      if (Boolean.getBoolean("holdfast.screenshots")) {
        resize(width, Math.min(1500, (Long) script("return document.body.scrollHeight")));
        Files.write(
            Files.createDirectories(SCREENSHOTS).resolve(name + "-" + width + ".png"),
            driver.getScreenshotAs(OutputType.BYTES));
        resize(width, 800);
      }
    }
  }

  private void resize(int width, long height) {
    driver.executeCdpCommand(
        "Emulation.setDeviceMetricsOverride",
        Map.of("width", width, "height", height, "deviceScaleFactor", 1, "mobile", false));
  }

  @Override
  public void close() {
    driver.quit();
  }
}
