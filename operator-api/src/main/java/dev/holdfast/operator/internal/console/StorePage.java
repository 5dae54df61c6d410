package dev.holdfast.operator.internal.console;

import static j2html.TagCreator.*;

import dev.holdfast.guard.receipt.Receipt;
import dev.holdfast.operator.admin.LocalAdmin;
import dev.holdfast.operator.internal.http.Exchange;
import dev.holdfast.operator.internal.http.Problem;
import dev.holdfast.persistence.BackupReport;
import dev.holdfast.persistence.StoreHealth;
import dev.holdfast.persistence.VerifyReport;
import j2html.tags.DomContent;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/**
 * The scrubber, the mirror, and work on the whole store, of which the console runs one piece at a
 * time.
 */
final class StorePage {
  private static final List<String> PHASES = List.of("events", "heads", "snapshots");
  private static final int FINDINGS = 50;

  private record Job(
      String name, String unit, AtomicLong done, CompletableFuture<DomContent> result) {}

  private final LocalAdmin admin;
  private volatile @Nullable Job job;

  StorePage(LocalAdmin admin) {
    this.admin = admin;
  }

  Page show(Visitor visitor) {
    Job latest = job;
    boolean busy = latest != null && !latest.result.isDone();
    return Page.of(
            "Store",
            "Store",
            h1("Store"),
            section(health(admin.health()), p(Parts.soft("Store id "), code(admin.storeId()))),
            latest == null
                ? Parts.NOTHING
                : section(
                        h2(latest.name),
                        busy
                            ? p(
                                "Running: "
                                    + Parts.count(latest.done.get(), latest.unit)
                                    + " so far.")
                            : latest.result.join())
                    .withClass("ask"),
            busy
                ? Parts.NOTHING
                : section(
                    h2("Work on the whole store"),
                    visitor.post(
                        "store",
                        Visitor.hidden("job", "verify"),
                        label("Audits every record, and writes nothing"),
                        button("Verify")),
                    visitor.post(
                        "store",
                        Visitor.hidden("job", "repair"),
                        Parts.field("A backup folder on this node to draw on (optional)", "folder"),
                        button("Repair")),
                    visitor.post(
                        "store",
                        Visitor.hidden("job", "backup"),
                        Parts.field(
                            "A new folder on this node", input().withName("folder").isRequired()),
                        button("Back up"))))
        .refreshing(busy);
  }

  static DomContent health(StoreHealth health) {
    StoreHealth.MirrorLag lag = health.mirror();
    return dl(
        Parts.fact("Scrubber", scrubber(health.scrubPosition())),
        Parts.fact(
            "Last full pass began",
            health.verifiedAt() == null
                ? text("None has finished yet")
                : Parts.moment(health.verifiedAt())),
        Parts.fact(
            "Mirror",
            lag == null
                ? text("None is configured")
                : each(
                    lag.reachable()
                        ? Parts.badge("good", "reachable")
                        : Parts.badge("bad", "unreachable"),
                    text(
                        lag.streams() == 0
                            ? " It has all of this node's writes"
                            : " "
                                + Parts.count(lag.streams(), "stream")
                                + " behind, the oldest by "
                                + Parts.count(lag.oldest().toSeconds(), "second")))));
  }

  private static DomContent scrubber(@Nullable String position) {
    if (position == null) {
      return text("No pass is under way");
    }
    String[] parts = position.split(" ", 2);
    return Parts.foreign(
        "Checking "
            + parts[0]
            + " (phase "
            + (PHASES.indexOf(parts[0]) + 1)
            + " of "
            + PHASES.size()
            + ")"
            + (parts.length > 1 ? ", at " + parts[1] : ""));
  }

  synchronized void start(Form form, String operator) {
    Job latest = job;
    if (latest != null && !latest.result.isDone()) {
      throw new IllegalStateException(latest.name + " is still running");
    }
    String folder = Buttons.backup(form);
    job =
        switch (form.text("job")) {
          case "verify" -> begin("Verify", "record", progress -> verified(admin.verify(progress)));
          case "repair" ->
              begin(
                  "Repair",
                  "record",
                  progress -> findings(admin.repair(folder, operator, progress)));
          case "backup" ->
              begin(
                  "Backup",
                  "stream",
                  progress ->
                      backedUp(admin.backup(Exchange.folder(form.text("folder")), progress)));
          default -> throw new IllegalArgumentException("The job is verify, repair or backup");
        };
  }

  private Job begin(String name, String unit, Function<LongConsumer, DomContent> work) {
    AtomicLong done = new AtomicLong();
    return new Job(
        name,
        unit,
        done,
        admin
            .inBackground(() -> work.apply(done::set))
            .exceptionally(failure -> Parts.notice("bad", Problem.of(failure).message())));
  }

  private static DomContent verified(VerifyReport report) {
    return each(
        p("Checked " + contents(report.streams(), report.events(), report.snapshots())),
        findings(report.damage()),
        report.mirrorProblem() == null
            ? Parts.NOTHING
            : Parts.notice("warn", "The mirror was not compared: " + report.mirrorProblem()));
  }

  private static DomContent backedUp(BackupReport report) {
    return each(
        p("Copied and verified " + contents(report.streams(), report.events(), report.snapshots())),
        report.damaged().isEmpty()
            ? Parts.NOTHING
            : Parts.notice(
                "warn",
                Parts.count(report.damaged().size(), "damaged stream") + " could not be copied."));
  }

  private static String contents(long streams, long events, long snapshots) {
    return Parts.count(streams, "stream")
        + ", "
        + Parts.count(events, "event")
        + " and "
        + Parts.count(snapshots, "snapshot")
        + ".";
  }

  private static DomContent findings(List<Receipt> receipts) {
    return receipts.isEmpty()
        ? p("No damage.")
        : each(
            p(
                Parts.count(receipts.size(), "finding")
                    + (receipts.size() > FINDINGS ? "; the first " + FINDINGS + ":" : ":")),
            Parts.grid(
                List.of("Damage", "Session", "Outcome"),
                receipts.stream().limit(FINDINGS).toList(),
                receipt ->
                    List.of(
                        Parts.foreign(ReceiptPages.brief(receipt)),
                        ReceiptPages.owner(receipt),
                        ReceiptPages.outcome(receipt))));
  }
}
