package dev.holdfast.session;

import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** An approval was denied, or not given in time. */
public final class NotApprovedException extends RuntimeException {
  private static final long serialVersionUID = 1;

  private final @Nullable Approval answer;

  public NotApprovedException(String name, @Nullable Approval answer) {
    super(
        answer == null
            ? name + " was not answered in time"
            : name
                + " was denied by "
                + answer.operator()
                + (answer.comment().isEmpty() ? "" : ": " + answer.comment()));
    this.answer = answer;
  }

  /** Empty after a timeout. */
  public Optional<Approval> answer() {
    return Optional.ofNullable(answer);
  }
}
