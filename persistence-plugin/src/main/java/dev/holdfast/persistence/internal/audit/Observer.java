package dev.holdfast.persistence.internal.audit;

import dev.holdfast.guard.receipt.Receipt;
import dev.holdfast.persistence.IntegrityEvent;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The node that finds damage, and where it announces that. */
public record Observer(String node, Consumer<IntegrityEvent> listener) {
  private static final Logger LOG = LoggerFactory.getLogger("dev.holdfast.integrity");

  public static Observer logging(String node) {
    return new Observer(node, event -> {});
  }

  public void publish(IntegrityEvent event) {
    if (event instanceof IntegrityEvent.Quarantined quarantined) {
      LOG.warn("Quarantined {}: {}", printable(quarantined.streamId()), quarantined.damage());
    } else if (event instanceof IntegrityEvent.ReceiptIssued issued) {
      Receipt receipt = issued.receipt();
      LOG.warn(
          "{} {}, {} ({})",
          receipt.outcome(),
          printable(receipt.owner()),
          printable(receipt.summary()),
          printable(receipt.source()));
    } else if (event instanceof IntegrityEvent.Released released) {
      LOG.info("Released {} from quarantine", printable(released.streamId()));
    }
    listener.accept(event);
  }

  private static String printable(String text) {
    return text.replaceAll("\\p{Cc}", "?");
  }
}
