package dev.holdfast.app.demo;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.faults.storage.DataFile;
import dev.holdfast.faults.storage.Row;
import dev.holdfast.faults.storage.StorageFaults;
import dev.holdfast.guard.receipt.Outcome;
import dev.holdfast.guard.receipt.Receipt;
import dev.holdfast.operator.desk.Stages;
import dev.holdfast.operator.desk.Views;
import dev.holdfast.persistence.IntegrityEvent;
import dev.holdfast.session.SessionException;
import dev.holdfast.session.SessionStatus;
import java.io.IOException;
import java.util.List;

/** Flips one stored bit so that an amount changes and still parses. */
final class BitFlip {
  private static final long AMOUNT = 1000;
  private static final String COLUMN = "event_payload";
  private static final int BIT = 3;

  private BitFlip() {}

  static void show(Stage stage) throws IOException {
    Payments.Order order = new Payments.Order(AMOUNT, true);
    try (Payments payments = stage.start()) {
      Stages.join(payments.session.submit("order-1", order));
      Payments.until(
          "the wait",
          () ->
              Stages.join(payments.operations.read(archive -> archive.summary(Payments.SESSION)))
                      .status()
                  == SessionStatus.WAITING);
    }
    stage.say("an order for " + AMOUNT + " is stored, and waits to be released");
    int offset = flipLastDigit(stage);
    try (Payments payments = stage.start()) {
      String refusal = "nothing";
      try {
        release(payments);
      } catch (SessionException.Quarantined e) {
        refusal = String.valueOf(e.getMessage());
      }
      stage.check(
          !refusal.equals("nothing") && stage.receiver.deliveries() == 0,
          "releasing it is refused: " + refusal);
      Receipt receipt =
          payments.awaitEvent(IntegrityEvent.ReceiptIssued.class, any -> true).receipt();
      stage.check(
          receipt.outcome() == Outcome.REPAIRED
              && receipt.flips().stream()
                  .map(flip -> List.of(flip.offset(), flip.bit()))
                  .toList()
                  .equals(List.of(List.of(offset, BIT))),
          "the supervisor restored "
              + receipt.summary()
              + ", by "
              + receipt.source()
              + "; SHA-256 confirms it");
      payments.awaitEvent(IntegrityEvent.Released.class, any -> true);
      release(payments);
      Stages.join(payments.session.ask("order-1", order));
    }
    stage.check(
        stage.receiver.amounts().equals(List.of(AMOUNT)),
        "released again, the payments that went out are " + stage.receiver.amounts());
    stage.checkStoreVerifies();
  }

  private static void release(Payments payments) {
    Stages.join(payments.session.signal("release-1", Payments.RELEASE, true));
  }

  private static int flipLastDigit(Stage stage) throws IOException {
    Row row = Row.event(Payments.SESSION.streamId(), 1);
    String field = "\"amount\":" + AMOUNT;
    byte[] record;
    DataFile file;
    try (StorageFaults faults = StorageFaults.open(stage.location())) {
      record = faults.read(row, COLUMN);
      file = faults.files().get(0);
    }
    int offset = new String(record, UTF_8).indexOf(field) + field.length() - 1;
    // The file may also hold outdated copies of the record.
    file.find(record).forEach(start -> file.flip(start + offset, BIT));
    try (StorageFaults faults = StorageFaults.open(stage.location())) {
      long parsed = Views.JSON.readTree(faults.read(row, COLUMN)).findPath("amount").asLong();
      stage.check(
          parsed != AMOUNT,
          "flipped bit "
              + BIT
              + " of the record's byte "
              + offset
              + " in the file "
              + file.path().getFileName()
              + ": the record still parses, and now says "
              + parsed);
      return offset;
    }
  }
}
