package dev.holdfast.persistence.internal.sql;

import dev.holdfast.persistence.StoreSetupException;
import java.lang.reflect.Method;
import org.h2.mvstore.MVStore;
import org.h2.mvstore.RandomAccessStore;

/**
 * Points the header of an H2 file at its newest chunk. H2 2.5.252 leaves it at the chunk before, so
 * after a hard stop it misses synced commits that went into reused space. It has no public way to
 * do this.
 */
final class H2Header {
  private final Method write;

  H2Header() {
    try {
      write = RandomAccessStore.class.getDeclaredMethod("writeStoreHeader");
      write.setAccessible(true);
    } catch (NoSuchMethodException | RuntimeException e) {
      throw new StoreSetupException(
          "This version of H2 cannot be made durable. Use the one that Holdfast depends on.");
    }
  }

  void update(MVStore store) {
    if (store.getFileStore() instanceof RandomAccessStore file) {
      store.executeFilestoreOperation(() -> {
        try {
          write.invoke(file);
        } catch (ReflectiveOperationException e) {
          throw e.getCause() instanceof RuntimeException cause
              ? cause
              : new IllegalStateException(e);
        }
      });
    }
  }
}
