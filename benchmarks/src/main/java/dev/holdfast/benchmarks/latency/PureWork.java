package dev.holdfast.benchmarks.latency;

import dev.holdfast.benchmarks.Check;
import dev.holdfast.benchmarks.Run;
import dev.holdfast.benchmarks.Spread;
import dev.holdfast.persistence.Access;
import dev.holdfast.persistence.Store;
import dev.holdfast.persistence.testing.Backend;
import dev.holdfast.persistence.testing.TestDatabase;
import dev.holdfast.session.internal.fold.Fold;
import dev.holdfast.session.internal.fold.SessionState;
import dev.holdfast.session.internal.json.Json;
import dev.holdfast.session.internal.record.Entry;
import dev.holdfast.session.internal.record.RecordCodec;
import dev.holdfast.session.internal.snapshot.Checkpoint;
import dev.holdfast.session.internal.snapshot.Checkpoints;
import dev.holdfast.session.internal.snapshot.Delta;
import dev.holdfast.session.internal.snapshot.SnapshotCodec;
import dev.holdfast.session.internal.state.Keys;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.function.LongSupplier;

/** The fold and the delta, which have no public entry of their own and touch no database. */
final class PureWork {
  private static final int EVENTS = 15;

  private PureWork() {}

  static void fold(Run run) {
    TestDatabase database = Backend.H2.create(run.folder());
    Payments.fill(database.config(), 1, EVENTS);
    List<byte[]> stored = new ArrayList<>();
    try (Store store = Store.open(database.settings(), Access.READ)) {
      store.readEvents(Payments.id(0).streamId(), 1, EVENTS, event -> stored.add(event.payload()));
    }
    List<List<Entry>> decoded = stored.stream().map(RecordCodec::decode).toList();
    run.report("fold", "us", micros(run, EVENTS, () -> fold(decoded, record -> record)));
    run.report(
        "fold-from-bytes", "us", micros(run, EVENTS, () -> fold(stored, RecordCodec::decode)));
  }

  /** Changes one key, then builds and encodes the snapshot that a live session would save. */
  static void delta(Run run, String name, int stateBytes) {
    SessionState filled = SessionState.EMPTY;
    int keys = 0;
    while (filled.values().bytes() < stateBytes) {
      filled = filled.withChunk(Keys.VALUE + keys, value(keys++));
    }
    SessionState state = new SessionState(1, 1, filled.values(), filled.books(), null);
    Checkpoint base = Checkpoints.base(state);
    byte[] changed = value(-1);
    int count = keys;
    Random random = new Random(1);
    run.report(
        name,
        "us",
        micros(
            run,
            1,
            () -> {
              String key = Keys.VALUE + random.nextInt(count);
              Checkpoints checkpoints = new Checkpoints(1);
              checkpoints.continueFrom(base);
              checkpoints.touch(key);
              Delta delta = (Delta) checkpoints.due(state.withChunk(key, changed)).orElseThrow();
              Check.that(
                  SnapshotCodec.encode(delta).length < 2 * changed.length,
                  "The delta is too large");
              return delta.changes().size();
            }));
  }

  private static byte[] value(int seed) {
    return Json.ofText(Payments.text(seed)).read();
  }

  private static <T> long fold(List<T> records, Function<T, List<Entry>> decode) {
    SessionState state = SessionState.EMPTY;
    for (T record : records) {
      state = Fold.apply(state, decode.apply(record));
    }
    return state.sequence();
  }

  /** Using each answer also keeps the compiler from dropping the work. */
  private static Spread micros(Run run, long expected, LongSupplier work) {
    double[] batches = new double[3 * run.rounds()];
    long length = TimeUnit.MILLISECONDS.toNanos(run.size(100));
    for (int batch = 0; batch < batches.length; batch++) {
      long start = System.nanoTime();
      int calls = 0;
      for (; System.nanoTime() - start < length; calls++) {
        Check.equal("The answer", work.getAsLong(), expected);
      }
      batches[batch] = (System.nanoTime() - start) / 1e3 / calls;
    }
    return Spread.of(Arrays.copyOfRange(batches, 2 * run.rounds(), batches.length));
  }
}
