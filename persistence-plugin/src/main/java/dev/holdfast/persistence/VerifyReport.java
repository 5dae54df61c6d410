package dev.holdfast.persistence;

import dev.holdfast.guard.receipt.Receipt;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The result of an audit.
 *
 * @param damage one receipt for each piece of damage; none of them is stored
 * @param mirrorProblem why the configured mirror could not be compared; null if it was, or there is
 *     none
 */
public record VerifyReport(
    long streams,
    long events,
    long snapshots,
    long bytes,
    List<Receipt> damage,
    @Nullable String mirrorProblem) {
  public boolean isClean() {
    return damage.isEmpty();
  }
}
