package dev.holdfast.persistence.internal.engine;

import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.holdfast.persistence.SnapshotRebuilder;
import java.util.List;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Function;
import org.apache.pekko.actor.AbstractExtensionId;
import org.apache.pekko.actor.ClassicActorSystemProvider;
import org.apache.pekko.actor.ExtendedActorSystem;
import org.apache.pekko.actor.Extension;
import org.jspecify.annotations.Nullable;

/**
 * Starts an actor system's {@link Engine} on first use, and tries again if the database was down.
 */
public final class Engines implements Extension {
  private static final AbstractExtensionId<Engines> ID =
      new AbstractExtensionId<>() {
        @Override
        public Engines createExtension(ExtendedActorSystem system) {
          return new Engines(system);
        }
      };

  private final ExtendedActorSystem system;
  private final List<SnapshotRebuilder> rebuilders = new CopyOnWriteArrayList<>();
  private volatile @Nullable Engine engine;

  private Engines(ExtendedActorSystem system) {
    PekkoInternals.check(system.dynamicAccess().classLoader());
    this.system = system;
  }

  public static Engines of(ClassicActorSystemProvider system) {
    return ID.get(system);
  }

  public Engine get() {
    Engine current = engine;
    return current != null ? current : start();
  }

  /** Gives a failure to start, or to begin {@code work}, as a failed stage. */
  public <T> CompletionStage<T> async(Function<Engine, CompletionStage<T>> work) {
    try {
      return work.apply(get());
    } catch (RuntimeException e) {
      return failedFuture(e);
    }
  }

  public List<SnapshotRebuilder> rebuilders() {
    return rebuilders;
  }

  private synchronized Engine start() {
    Engine current = engine;
    if (current == null) {
      current = new Engine(system, rebuilders);
      engine = current;
    }
    return current;
  }
}
