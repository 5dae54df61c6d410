package dev.holdfast.operator.internal.console;

import static java.util.Objects.requireNonNull;

import dev.holdfast.guard.receipt.Outcome;
import dev.holdfast.guard.receipt.Receipt;
import dev.holdfast.operator.admin.LocalAdmin;
import dev.holdfast.operator.internal.http.Problem;
import dev.holdfast.persistence.BackupReport;
import dev.holdfast.persistence.StoredReceipt;
import dev.holdfast.persistence.VerifyReport;
import dev.holdfast.session.SessionId;
import dev.holdfast.session.SessionStatus;
import dev.holdfast.session.archive.SessionSummary;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** Work on the whole store, of which the console runs one piece at a time. */
final class StoreJobs {
  /** How a job ended. */
  sealed interface Result {}

  record Verified(VerifyReport report) implements Result {}

  record Repaired(List<Receipt> receipts) implements Result {}

  record BackedUp(BackupReport report) implements Result {}

  record Failed(String why) implements Result {}

  record Job(
      Action action,
      String operator,
      @Nullable String folder,
      Instant began,
      AtomicLong done,
      CompletableFuture<Result> result) {}

  private final LocalAdmin admin;
  private final Deque<Job> jobs = new ArrayDeque<>();

  StoreJobs(LocalAdmin admin) {
    this.admin = admin;
  }

  /** The last backup, and the last verify or repair; the newer first. */
  synchronized List<Job> latest() {
    return List.copyOf(jobs);
  }

  synchronized Optional<Job> running() {
    return jobs.stream().filter(job -> !job.result.isDone()).findFirst();
  }

  synchronized void start(Action action, @Nullable String folder, String operator) {
    running()
        .ifPresent(job -> {
          throw new IllegalStateException(job.action.caption + " is still running");
        });
    AtomicLong done = new AtomicLong();
    Instant began = Instant.now();
    CompletableFuture<Result> result =
        admin
            .<Result>inBackground(() ->
                switch (action) {
                  case VERIFY_STORE -> new Verified(admin.verify(done::set));
                  case REPAIR_STORE -> new Repaired(admin.repair(folder, operator, done::set));
                  default -> new BackedUp(admin.backup(requireNonNull(folder), done::set));
                })
            .exceptionally(failure -> new Failed(Problem.of(failure).message()));
    jobs.removeIf(job -> (job.action == Action.BACK_UP) == (action == Action.BACK_UP));
    jobs.addFirst(new Job(action, operator, folder, began, done, result));
  }

  /** Whether what a job found has been neither mended nor erased since. */
  boolean stands(Receipt finding) {
    if (!isUnmended(finding)) {
      return false;
    }
    Optional<SessionStatus> status =
        SessionId.ofStream(finding.owner()).flatMap(admin::find).map(SessionSummary::status);
    if (status
        .filter(now -> now == SessionStatus.ERASED || now == SessionStatus.QUARANTINED)
        .isPresent()) {
      return status.get() == SessionStatus.QUARANTINED;
    }
    return admin.receipts(finding.owner(), Long.MAX_VALUE, 1).stream()
        .map(StoredReceipt::receipt)
        .noneMatch(
            newest -> !isUnmended(newest) && !newest.issuedAt().isBefore(finding.issuedAt()));
  }

  static boolean isUnmended(Receipt receipt) {
    return receipt.outcome() == Outcome.DETECTED || receipt.outcome() == Outcome.UNREPAIRED;
  }

  /** The last verify, if some of what it found still stands. */
  Optional<Job> verifyWithDamage() {
    return latest().stream()
        .filter(job ->
            job.result.getNow(new Failed("")) instanceof Verified verified
                && verified.report.damage().stream().anyMatch(this::stands))
        .findFirst();
  }
}
