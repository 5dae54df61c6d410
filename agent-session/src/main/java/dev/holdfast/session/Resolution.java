package dev.holdfast.session;

import org.jspecify.annotations.Nullable;

/** An operator's word on an effect in doubt. */
public sealed interface Resolution {
  /**
   * It happened. The turn carries on with {@code result}, which must fit the effect's result type.
   */
  record Happened(@Nullable Object result) implements Resolution {}

  /** It did not happen, and should not. The turn sees a {@link CallFailedException}. */
  record Failed(String reason) implements Resolution {
    /** The {@link Failure#type} that the turn sees. */
    public static final String TYPE = "resolved as failed";
  }

  /** It was not performed, so it is no longer in doubt. Send it again, under the same key. */
  record NotPerformed() implements Resolution {}

  /** Send it again, under the same key. It stays in doubt until the receiver gives a result. */
  record SendAgain() implements Resolution {}
}
