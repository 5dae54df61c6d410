package dev.holdfast.benchmarks.console;

import dev.holdfast.benchmarks.Run;
import dev.holdfast.benchmarks.Spread;
import dev.holdfast.benchmarks.Suite;
import dev.holdfast.persistence.testing.Backend;
import java.util.List;

/** Each page from a store of 100,000 sessions and from one of 1,000, in turn. */
public final class ConsoleSuite implements Suite {
  /** A page, and something that it must show. */
  private record Page(String name, String path, String shows) {}

  private static final List<Page> PAGES =
      List.of(
          new Page("attention", "console/", "Awaiting approval"),
          new Page("list", "console/sessions?after=shop/s5", "Next page"),
          new Page("search", "console/sessions?q=s7", "shop/s7"),
          new Page("by-status", "console/sessions?status=awaiting-approval", "shop/waiting-0"),
          new Page("detail", "console/session?id=shop/long", "Turn " + FilledNode.LONG_TURNS),
          new Page("api-list", "api/sessions?after=shop/s5", "shop/s50"),
          new Page("api-detail", "api/sessions/shop/long", "\"turns\":" + FilledNode.LONG_TURNS));

  @Override
  public void measure(Run run) throws InterruptedException {
    for (Backend backend : Backend.available()) {
      String prefix = backend == Backend.H2 ? "h2-" : "";
      List<Page> wanted = PAGES.stream().filter(page -> run.wants(prefix + page.name)).toList();
      if (!wanted.isEmpty()) {
        try (FilledNode small = new FilledNode(backend.create(run.folder()), 1_000);
            FilledNode large = new FilledNode(backend.create(run.folder()), run.size(100_000))) {
          System.err.println("The stores on " + backend + " are filled.");
          // The last sessions of the filling leave memory after a second.
          Thread.sleep(2_000);
          wanted.forEach(page -> measure(run, prefix + page.name, page, small, large));
        }
      }
    }
  }

  private static void measure(Run run, String name, Page page, FilledNode small, FilledNode large) {
    double first = large.millis(page.path, page.shows);
    double[] inSmall = new double[run.size(100)];
    double[] inLarge = new double[inSmall.length];
    for (int i = 0; i < inLarge.length; i++) {
      inSmall[i] = small.millis(page.path, page.shows);
      inLarge[i] = large.millis(page.path, page.shows);
    }
    run.report(name, "ms in the large store", Spread.of(inLarge));
    run.report(name + "-small", "ms in the small store", Spread.of(inSmall));
    run.report(name + "-first", "ms for the first request", Spread.of(first));
  }
}
