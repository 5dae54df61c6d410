package dev.holdfast.operator.internal.console;

import static j2html.TagCreator.a;
import static j2html.TagCreator.button;
import static j2html.TagCreator.code;
import static j2html.TagCreator.div;
import static j2html.TagCreator.dl;
import static j2html.TagCreator.each;
import static j2html.TagCreator.h1;
import static j2html.TagCreator.h2;
import static j2html.TagCreator.input;
import static j2html.TagCreator.label;
import static j2html.TagCreator.p;
import static j2html.TagCreator.section;
import static j2html.TagCreator.text;

import dev.holdfast.guard.receipt.Receipt;
import dev.holdfast.operator.admin.LocalAdmin;
import dev.holdfast.operator.admin.Views;
import dev.holdfast.persistence.BackupReport;
import dev.holdfast.persistence.StoreHealth;
import dev.holdfast.persistence.VerifyReport;
import j2html.tags.DomContent;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The scrubber, the mirror, and what work on the whole store has found. */
record StorePage(LocalAdmin admin, StoreJobs jobs) {
  private static final List<String> PHASES = List.of("events", "heads", "snapshots");
  private static final int LISTED = 50;
  private static final int REFRESH_SECONDS = 1;

  Page show(Visitor visitor) {
    boolean busy = jobs.running().isPresent();
    return Page.of(
            "Store",
            "Store",
            h1("Store"),
            section(health(admin.health()), p(Parts.soft("Store id "), code(admin.storeId()))),
            each(jobs.latest(), this::job),
            busy
                ? Parts.NOTHING
                : section(
                    h2("Work on the whole store"),
                    visitor.post(
                        Action.VERIFY_STORE,
                        label("Audits every record, and writes nothing"),
                        button("Verify")),
                    visitor.post(
                        Action.REPAIR_STORE,
                        Parts.field("A backup folder on this node to draw on (optional)", "folder"),
                        button("Repair")),
                    visitor.post(
                        Action.BACK_UP,
                        Parts.field(
                            "A new folder on this node", input().withName("folder").isRequired()),
                        button("Back up")),
                    visitor.unless(Action.VERIFY_STORE)))
        .refreshing(busy ? REFRESH_SECONDS : 0);
  }

  /** A verify stores nothing, so other pages would not know what it found. */
  static DomContent standingDamage(StoreJobs jobs) {
    return jobs.verifyWithDamage()
        .<DomContent>map(job ->
            p(
                    text("The verify of "),
                    Parts.moment(job.began()),
                    text(" found damage that is not repaired. "),
                    a("See it, and repair it").withHref("store"))
                .withClass("notice bad"))
        .orElse(Parts.NOTHING);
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

  private DomContent job(StoreJobs.Job job) {
    return section(
            h2(job.action().caption),
            p(
                    text("Begun at "),
                    Parts.moment(job.began()),
                    text(" by "),
                    Parts.foreign(job.operator()))
                .withClass("soft"),
            job.folder() == null
                ? Parts.NOTHING
                : p(text("Folder "), code(Parts.foreign(Path.of(job.folder()).toAbsolutePath()))),
            !job.result().isDone()
                ? p(
                    "Running: "
                        + Parts.count(
                            job.done().get(), job.action() == Action.BACK_UP ? "stream" : "record")
                        + " so far.")
                : switch (job.result().join()) {
                  case StoreJobs.Verified(VerifyReport report) -> verified(report);
                  case StoreJobs.Repaired(List<Receipt> receipts) ->
                      findings(
                          receipts,
                          "No source had the original. Repair again with a backup, or fork each session from an intact turn.");
                  case StoreJobs.BackedUp(BackupReport report) -> backedUp(report);
                  case StoreJobs.Failed(String why) -> Parts.notice("bad", Views.printable(why));
                })
        .withClass("ask");
  }

  private DomContent verified(VerifyReport report) {
    return each(
        p("Checked " + contents(report.streams(), report.events(), report.snapshots())),
        findings(report.damage(), "A verify changes nothing. Press Repair to mend this."),
        report.mirrorProblem() == null
            ? Parts.NOTHING
            : Parts.notice("warn", "The mirror was not compared: " + report.mirrorProblem()));
  }

  private static DomContent backedUp(BackupReport report) {
    List<String> damaged = report.damaged();
    return each(
        p("Copied and verified " + contents(report.streams(), report.events(), report.snapshots())),
        damaged.isEmpty()
            ? Parts.NOTHING
            : each(
                Parts.notice(
                    "warn",
                    "This backup lacks "
                        + Parts.count(damaged.size(), "damaged stream")
                        + ". Repair, then back up again, and keep the older backup until then."),
                each(
                    damaged.stream()
                        .limit(LISTED)
                        .map(stream -> div(ReceiptPages.stream(stream))))));
  }

  private static String contents(long streams, long events, long snapshots) {
    return Parts.count(streams, "stream")
        + ", "
        + Parts.count(events, "event")
        + " and "
        + Parts.count(snapshots, "snapshot")
        + ".";
  }

  private DomContent findings(List<Receipt> receipts, String nextStep) {
    return receipts.isEmpty()
        ? p("No damage.")
        : each(
            receipts.stream().anyMatch(jobs::stands)
                ? Parts.notice("bad", nextStep)
                : Parts.notice("good", "None of this damage is left."),
            p(
                Parts.count(receipts.size(), "finding")
                    + (receipts.size() > LISTED ? "; the first " + LISTED + ":" : ":")),
            Parts.grid(
                List.of("Damage", "Session", "Outcome"),
                receipts.stream().limit(LISTED).toList(),
                receipt ->
                    List.of(
                        Parts.foreign(ReceiptPages.brief(receipt)),
                        ReceiptPages.stream(receipt.owner()),
                        StoreJobs.isUnmended(receipt) && !jobs.stands(receipt)
                            ? Parts.badge("good", "dealt with since")
                            : ReceiptPages.outcome(receipt))));
  }
}
