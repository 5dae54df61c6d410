package dev.holdfast.app.demo;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.guard.receipt.Outcome;
import dev.holdfast.guard.receipt.Receipt;
import dev.holdfast.operator.admin.Views;
import dev.holdfast.persistence.IntegrityEvent;
import dev.holdfast.persistence.concurrent.Futures;
import dev.holdfast.persistence.concurrent.Waiting;
import dev.holdfast.session.SessionException;
import dev.holdfast.session.SessionStatus;
import java.io.IOException;
import java.util.List;
import java.util.function.Supplier;

/** Flips one stored bit so that an amount changes and still parses. */
final class BitFlip {
  private static final long AMOUNT = 1000;

  private static final int BIT = 3;

  private BitFlip() {}

  static void show(DemoRun demo) throws IOException {
    Payments.Order order = new Payments.Order(AMOUNT, true);
    try (Payments payments = demo.start()) {
      Futures.join(payments.session.submit("order-1", order));
      Waiting.until(
          "the wait",
          () ->
              Futures.join(payments.operations.read(archive -> archive.summary(Payments.SESSION)))
                      .status()
                  == SessionStatus.WAITING);
    }
    demo.say("an order for " + AMOUNT + " is stored, and waits to be released");
    int offset = flipLastDigit(demo);
    try (Payments payments = demo.start()) {
      String refusal = "nothing";
      try {
        release(payments);
      } catch (SessionException.Quarantined e) {
        refusal = String.valueOf(e.getMessage());
      }
      demo.check(
          !refusal.equals("nothing") && demo.receiver.deliveries() == 0,
          "releasing it is refused: " + refusal);
      Receipt receipt =
          payments.awaitEvent(IntegrityEvent.ReceiptIssued.class, any -> true).receipt();
      demo.check(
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
      Futures.join(payments.session.ask("order-1", order));
    }
    demo.check(
        demo.receiver.amounts().equals(List.of(AMOUNT)),
        "released again, the payments that went out are " + demo.receiver.amounts());
    demo.checkStoreVerifies();
  }

  private static void release(Payments payments) {
    Futures.join(payments.session.signal("release-1", Payments.RELEASE, true));
  }

  private static int flipLastDigit(DemoRun demo) throws IOException {
    StoreFile file = new StoreFile(demo.folder);
    Supplier<byte[]> stored = () -> file.payload("event_journal", "event_payload", 1);
    String field = "\"amount\":" + AMOUNT;
    byte[] record = stored.get();
    int offset = new String(record, UTF_8).indexOf(field) + field.length() - 1;
    file.damage(record, bytes -> bytes[offset] ^= (byte) (1 << BIT));
    long parsed = Views.JSON.readTree(stored.get()).findPath("amount").asLong();
    demo.check(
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
