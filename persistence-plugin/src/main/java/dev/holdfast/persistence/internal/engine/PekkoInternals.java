package dev.holdfast.persistence.internal.engine;

import dev.holdfast.persistence.StoreSetupException;
import java.util.stream.Stream;

/**
 * The private parts of Pekko that the plugin uses. Without this check, a Pekko that lacks one would
 * fail obscurely, or lose a protection without a word.
 */
final class PekkoInternals {
  private static final String TYPED = "org.apache.pekko.persistence.typed.";

  private PekkoInternals() {}

  static void check(ClassLoader loader) {
    require(loader, "org.apache.pekko.actor.ActorCell", "addFunctionRef");
    require(
        loader, "org.apache.pekko.persistence.JournalProtocol$ReplayMessages", "persistentActor");
    require(loader, "org.apache.pekko.persistence.SnapshotProtocol$SaveSnapshot", "metadata");
    // Classic actors need no typed module.
    if (has(loader, TYPED + "PersistenceId", "id")) {
      require(loader, TYPED + "internal.InternalProtocol$ReplicatedEventEnvelope", "event");
      require(loader, TYPED + "scaladsl.EventSourcedBehavior", "withEventPublishing");
    }
  }

  private static void require(ClassLoader loader, String type, String method) {
    if (!has(loader, type, method)) {
      throw new StoreSetupException(
          "Pekko "
              + org.apache.pekko.Version.current()
              + " lacks "
              + type
              + "."
              + method
              + ", which Holdfast uses. Use the version of Pekko that Holdfast depends on.");
    }
  }

  private static boolean has(ClassLoader loader, String type, String method) {
    try {
      return Stream.of(Class.forName(type, false, loader).getMethods())
          .anyMatch(found -> found.getName().equals(method));
    } catch (ClassNotFoundException e) {
      return false;
    }
  }
}
