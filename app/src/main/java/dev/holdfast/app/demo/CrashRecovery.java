package dev.holdfast.app.demo;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.guard.receipt.Outcome;
import dev.holdfast.guard.receipt.Receipt;
import dev.holdfast.persistence.IntegrityEvent;
import dev.holdfast.persistence.SnapshotInfo;
import dev.holdfast.persistence.concurrent.Futures;
import dev.holdfast.persistence.concurrent.Waiting;
import dev.holdfast.session.SessionEvent;
import dev.holdfast.session.Turn;
import dev.holdfast.session.archive.Archive;
import dev.holdfast.session.archive.TimelineEntry;
import java.io.BufferedReader;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * Kills a real process between an effect's result and the end of its turn. Also that process's main
 * class.
 */
public final class CrashRecovery {
  private static final int FATAL_TURN = 12;
  private static final int SIGKILL_STATUS = 128 + 9;
  private static final String READY = "ready to be killed";

  private CrashRecovery() {}

  /** Takes the store's folder and the receiver's URL. */
  public static void main(String[] arguments) {
    try (Payments payments =
        new Payments(
            Path.of(arguments[0]), URI.create(arguments[1]), CrashRecovery::hangInTheFatalTurn)) {
      payments.pay(FATAL_TURN);
    }
  }

  private static void hangInTheFatalTurn(Payments payments, Turn turn) {
    if (turn.number() == FATAL_TURN) {
      Waiting.until(
          "the result's commit",
          () ->
              Futures.join(payments.operations.read(CrashRecovery::lastEntry))
                  .type()
                  .equals("result"));
      // A reader of H2 can see a commit just before it is on disk. A read of the session waits for
      // that.
      Futures.join(payments.session.state());
      System.out.println(READY);
      try {
        // Ends only if the parent dies first, which closes this pipe.
        System.in.readAllBytes();
      } catch (IOException e) {
        System.err.println(e.getMessage());
      }
      Runtime.getRuntime().halt(1);
    }
  }

  static void show(DemoRun demo, boolean corrupt) throws IOException {
    int status = runChildAndKillIt(demo);
    TimelineEntry last = demo.read((store, archive) -> lastEntry(archive));
    demo.check(
        status == SIGKILL_STATUS && last.turn() == FATAL_TURN && last.type().equals("result"),
        "the child was killed (status "
            + status
            + ") in turn "
            + last.turn()
            + "; its last record is \""
            + last.summary()
            + "\"");
    if (corrupt) {
      damageNewestSnapshot(demo);
    }
    try (Payments payments = demo.start()) {
      SessionEvent.TurnEnded ended =
          payments.awaitEvent(SessionEvent.TurnEnded.class, turn -> true);
      SessionEvent.Recovered recovered =
          payments.awaitEvent(SessionEvent.Recovered.class, any -> true);
      demo.check(
          recovered.snapshotTurn() == (corrupt ? 5 : 10),
          "recovery used the snapshot of turn "
              + recovered.snapshotTurn()
              + " and folded turns "
              + (recovered.snapshotTurn() + 1)
              + " to "
              + (recovered.turn() + 1)
              + " ("
              + recovered.foldedRecords()
              + " records)");
      demo.check(
          ended.turn() == FATAL_TURN && !ended.failed(),
          "turn " + ended.turn() + " finished with no client asking");
      if (corrupt) {
        Receipt receipt =
            payments.awaitEvent(IntegrityEvent.ReceiptIssued.class, any -> true).receipt();
        demo.check(
            receipt.outcome() == Outcome.REDERIVED,
            "the supervisor derived the snapshot again from " + receipt.source());
      }
    }
    demo.checkDeliveries(FATAL_TURN);
    demo.checkStoreVerifies();
  }

  private static int runChildAndKillIt(DemoRun demo) throws IOException {
    List<String> command =
        new ArrayList<>(
            List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:TieredStopAtLevel=1",
                "--sun-misc-unsafe-memory-access=allow",
                "-Dslf4j.internal.verbosity=ERROR",
                "-Dorg.slf4j.simpleLogger.defaultLogLevel=error"));
    java.lang.management.ManagementFactory.getRuntimeMXBean().getInputArguments().stream()
        .filter(option -> option.matches("-XX:SharedArchiveFile.*|-Xlog:.*"))
        .forEach(command::add);
    command.addAll(
        List.of(
            "-cp",
            System.getProperty("java.class.path"),
            CrashRecovery.class.getName(),
            demo.folder.toString(),
            demo.receiver.url().toString()));
    Process child =
        new ProcessBuilder(command).redirectError(ProcessBuilder.Redirect.INHERIT).start();
    try (BufferedReader lines = child.inputReader(UTF_8)) {
      demo.say("process " + child.pid() + " is paying, one payment a turn");
      if (lines.lines().anyMatch(READY::equals)) {
        child.toHandle().destroyForcibly();
      }
      return child.onExit().join().exitValue();
    }
  }

  private static void damageNewestSnapshot(DemoRun demo) throws IOException {
    long sequence =
        demo.read((store, archive) ->
            archive.snapshots(Payments.SESSION).stream()
                .mapToLong(SnapshotInfo::sequence)
                .max()
                .orElseThrow());
    long turn = demo.read((store, archive) -> archive.stateAt(Payments.SESSION, sequence).turns());
    StoreFile file = new StoreFile(demo.folder);
    file.damage(
        file.payload("snapshot", "snapshot_payload", sequence),
        bytes -> Arrays.fill(bytes, 16, 80, (byte) 0));
    demo.say("zeroed 64 bytes of the snapshot of turn " + turn + " in the database's file");
  }

  private static TimelineEntry lastEntry(Archive archive) {
    List<TimelineEntry> entries = new ArrayList<>();
    archive.timeline(Payments.SESSION, 1, Long.MAX_VALUE, entries::add);
    return entries.getLast();
  }
}
