package dev.holdfast.session.internal.turn;

import dev.holdfast.session.Failure;
import dev.holdfast.session.Turn;
import dev.holdfast.session.internal.json.ValueCodec;
import dev.holdfast.session.internal.record.Entry;
import dev.holdfast.session.internal.record.Result;
import java.util.function.Function;

/** The turn's own line of calls, and what only it may do. */
final class TurnScope extends Scope implements Turn {
  TurnScope(Execution execution) {
    super(execution, "", null, null);
  }

  @Override
  public <I, O> O derived(
      String name, I input, Class<O> type, Function<? super I, ? extends O> source) {
    ValueCodec values = execution.values;
    return call(() ->
        values.<O>decode(
            execution.outside.derived(
                name,
                values.encodeStepInput(name, input),
                () -> values.encode(name, source.apply(input), type).read()),
            type));
  }

  Entry.TurnEnded end(Result reply) {
    return new Entry.TurnEnded(reply, state().changes(), state().digest(), null);
  }

  Entry.TurnEnded fail(Failure failure) {
    return new Entry.TurnEnded(
        Result.failed(failure),
        state().keptChanges(),
        state().keptDigest(),
        execution.doneEffects.names());
  }
}
