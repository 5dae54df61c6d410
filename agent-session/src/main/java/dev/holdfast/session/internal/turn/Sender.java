package dev.holdfast.session.internal.turn;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.holdfast.guard.memory.BitFlipException;
import dev.holdfast.session.Call;
import dev.holdfast.session.Calls;
import dev.holdfast.session.Failure;
import dev.holdfast.session.InDoubt;
import dev.holdfast.session.internal.json.Json;
import dev.holdfast.session.internal.record.RecordCodec;
import dev.holdfast.session.internal.record.Result;
import dev.holdfast.session.internal.transaction.TransactionTable;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** How an effect is made, and how to find out whether it was. */
sealed interface Sender {
  Result send(String key, long attempt) throws Exception;

  /** Whether {@link #find} can be asked. */
  boolean canFind();

  /**
   * Empty if the effect did not happen. {@code attempt} names its last sending, if that is known.
   */
  Optional<Result> find(String key, @Nullable Long attempt) throws Exception;

  /** A user's tool, with its call's policy for doubt. */
  record OfTool<I, O>(
      Execution execution, Call<O> call, I input, Calls.Tool<? super I, ? extends O> tool)
      implements Sender {
    @Override
    public Result send(String key, long attempt) throws Exception {
      return done(tool.run(input, key));
    }

    @Override
    public boolean canFind() {
      return call.inDoubt() instanceof InDoubt.AskProvider;
    }

    @Override
    public Optional<Result> find(String key, @Nullable Long attempt) throws Exception {
      return requireNonNull(
              ((InDoubt.AskProvider<O>) call.inDoubt()).lookup().run(key),
              "A lookup gives an Optional")
          .map(this::done);
    }

    private Result done(@Nullable Object value) {
      try {
        return Result.of(
            execution.values.encode("The result of " + call.name(), value, call.resultType()));
      } catch (BitFlipException e) {
        throw e;
      } catch (RuntimeException e) {
        return new Result(null, null, RecordCodec.write(Failure.of(e)));
      }
    }
  }

  /** A transaction, whose table always knows. A result that cannot be kept rolls it back. */
  record OfTransaction(TransactionTable table, TransactionTable.Work work) implements Sender {
    @Override
    public Result send(String key, long attempt) throws Exception {
      return result(table.once(key, attempt, work));
    }

    @Override
    public boolean canFind() {
      return true;
    }

    @Override
    public Optional<Result> find(String key, @Nullable Long attempt) throws Exception {
      return table.find(key, attempt).map(OfTransaction::result);
    }

    private static Result result(String json) {
      return Result.of(Json.own(json.getBytes(UTF_8)));
    }
  }
}
