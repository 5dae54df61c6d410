package dev.holdfast.persistence;

import dev.holdfast.persistence.testing.Backend;
import dev.holdfast.persistence.testing.TestDatabase;
import dev.holdfast.persistence.testing.TestNode;
import java.nio.file.Path;
import java.util.EnumMap;
import java.util.Map;
import java.util.function.Supplier;
import org.junit.jupiter.api.extension.AfterAllCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/** One store on each backend for all the tests of a class, which keep apart by stream id. */
final class SharedNodes implements AfterAllCallback {
  private final Supplier<Path> folder;
  private final String[] settings;
  private final Map<Backend, TestDatabase> databases = new EnumMap<>(Backend.class);
  private final Map<Backend, TestNode> nodes = new EnumMap<>(Backend.class);

  SharedNodes(Supplier<Path> folder, String... settings) {
    this.folder = folder;
    this.settings = settings;
  }

  TestDatabase database(Backend backend) {
    return databases.computeIfAbsent(backend, key -> backend.create(folder.get()));
  }

  TestNode on(Backend backend) {
    return nodes.computeIfAbsent(backend, key -> TestNode.on(database(backend), settings));
  }

  @Override
  public void afterAll(ExtensionContext context) {
    nodes.values().forEach(TestNode::close);
  }
}
