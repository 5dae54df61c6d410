package dev.holdfast.persistence.internal.sql;

import java.lang.reflect.Field;
import org.h2.mvstore.MVStore;

/**
 * Clears away a database that an I/O error has closed. H2 can then count a version's users below
 * zero, so that every later statement spins, even the one that closes a connection. It also gives
 * new connections the dead database for as long as an old one is open.
 */
final class H2FailureCleanup {
  private H2FailureCleanup() {}

  static void clear(org.h2.engine.Database database, MVStore store) {

    try {
      Field current = MVStore.class.getDeclaredField("currentTxCounter");
      Field users = MVStore.TxCounter.class.getDeclaredField("counter");
      current.setAccessible(true);
      users.setAccessible(true);
      users.setInt(current.get(store), Integer.MAX_VALUE / 2);
    } catch (ReflectiveOperationException e) {
      throw new LinkageError("This is not the H2 that Holdfast was built with", e);
    }
    database.shutdownImmediately();
  }
}
