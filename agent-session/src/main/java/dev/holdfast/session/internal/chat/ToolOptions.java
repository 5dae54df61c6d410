package dev.holdfast.session.internal.chat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.holdfast.session.Call;
import dev.holdfast.session.NotPerformedException;
import dev.holdfast.session.Retry;
import dev.holdfast.session.Transactions;
import dev.holdfast.session.internal.failure.Causes;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * A tool's policy.
 *
 * @param call all but the name of the tool's calls
 * @param transactions null unless its calls are transactions
 * @param approvalTimeout null for none
 */
public record ToolOptions(
    Call<JsonNode> call,
    boolean hasSideEffect,
    @Nullable Transactions transactions,
    boolean needsApproval,
    @Nullable Duration approvalTimeout) {
  /** A receiver that asks for a later try gets it, before the model is told of a failure. */
  private static final Call<JsonNode> CALL =
      Call.of("tool", JsonNode.class)
          .withRetries(
              Retry.upTo(6, Duration.ofSeconds(1))
                  .onlyIf(thrown ->
                      Causes.find(thrown, NotPerformedException.class)
                          .flatMap(NotPerformedException::retryAfter)
                          .isPresent()));

  public static final ToolOptions EFFECT = new ToolOptions(CALL, true, null, false, null);
  public static final ToolOptions READ_ONLY = new ToolOptions(CALL, false, null, false, null);

  public static ToolOptions transaction(Transactions database) {
    if (!database.isManaged()) {
      throw new IllegalArgumentException(
          "A tool is not handed a connection, so it can only join a framework's transaction. Use Transactions.managedBy.");
    }
    return new ToolOptions(CALL, true, database, false, null);
  }

  public ToolOptions withCall(Call<JsonNode> changed) {
    return new ToolOptions(changed, hasSideEffect, transactions, needsApproval, approvalTimeout);
  }

  public ToolOptions withApproval(@Nullable Duration expiry) {
    return new ToolOptions(call, hasSideEffect, transactions, true, expiry);
  }

  Call<JsonNode> callOf(String name) {
    return new Call<>(
        name,
        call.resultType(),
        call.timeout(),
        call.retry(),
        call.inDoubt(),
        call.clean(),
        call.limits());
  }
}
