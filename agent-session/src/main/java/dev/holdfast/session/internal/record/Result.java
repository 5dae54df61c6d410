package dev.holdfast.session.internal.record;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.annotation.JsonIgnore;
import dev.holdfast.session.Failure;
import dev.holdfast.session.internal.json.Json;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A value or a failure. A wait that timed out has neither, and nor has a child that its parent
 * cancelled.
 *
 * @param unusable why the value of an effect that was done could not be kept
 */
public record Result(@Nullable Json value, @Nullable Json failure, @Nullable Json unusable) {
  public static final Result NONE = new Result(null, null, null);

  public static Result of(Json value) {
    return new Result(value, null, null);
  }

  public static Result failed(Failure failure) {
    return new Result(null, RecordCodec.write(failure), null);
  }

  @JsonIgnore
  public boolean isNone() {
    return value == null && failure == null && unusable == null;
  }

  public boolean hasFailed() {
    return failure != null;
  }

  public Failure readFailure() {
    return RecordCodec.readFailure(requireNonNull(failure));
  }

  public Stream<Json> parts() {
    return Stream.of(value, failure, unusable).filter(Objects::nonNull);
  }
}
