package dev.holdfast.session.internal.record;

import static java.util.Objects.requireNonNull;

import dev.holdfast.session.Failure;
import dev.holdfast.session.internal.json.Json;
import dev.holdfast.session.internal.json.Mappers;
import org.jspecify.annotations.Nullable;

/** A value or a failure. A wait that timed out has neither. */
public record Result(@Nullable Json value, @Nullable Json failure) {
  public static final Result TIMED_OUT = new Result(null, null);

  public static Result of(Json value) {
    return new Result(value, null);
  }

  public static Result failed(Failure failure) {
    return new Result(null, Json.own(Mappers.write(Mappers.OWN.writer(), failure)));
  }

  public boolean hasFailed() {
    return failure != null;
  }

  public Failure readFailure() {
    return Mappers.read(Mappers.OWN.readerFor(Failure.class), requireNonNull(failure).read());
  }

  public boolean sameAs(Result other) {
    return same(value, other.value) && same(failure, other.failure);
  }

  private static boolean same(@Nullable Json one, @Nullable Json other) {
    return one == null ? other == null : (other != null && one.sameAs(other));
  }
}
