package dev.holdfast.benchmarks.effects;

import dev.holdfast.persistence.testing.TestDatabase;
import java.util.Random;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.LongAdder;

/**
 * Something that runs durable turns. Each turn calls the same tool ten times, one after another.
 */
abstract class Runner implements AutoCloseable {
  static final int CALLS = 10;
  static final int RESULT_BYTES = 400;

  private static final String TEXT =
      new Random(1)
          .ints(1 << 20, 'a', 'z' + 1)
          .collect(StringBuilder::new, StringBuilder::appendCodePoint, StringBuilder::append)
          .toString();

  final TestDatabase database;
  private final LongAdder calls = new LongAdder();

  Runner(TestDatabase database) {
    this.database = database;
  }

  /** Blocks until the turn's end is durable, and answers the total length of its results. */
  abstract int turn(String client, String requestId);

  final String tool() {
    calls.increment();
    int start = ThreadLocalRandom.current().nextInt(TEXT.length() - RESULT_BYTES);
    return TEXT.substring(start, start + RESULT_BYTES);
  }

  final long calls() {
    return calls.sum();
  }

  /** Tables and indexes, without the write-ahead log. */
  final long storedBytes() {
    return database.query(Long.class, "SELECT pg_database_size(current_database())").get(0);
  }

  @Override
  public abstract void close();
}
