package dev.holdfast.persistence.internal.engine;

import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.persistence.StoreSetupException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class PekkoInternalsTest {
  @ParameterizedTest
  @ValueSource(strings = {"ActorCell", "ReplayMessages", "SaveSnapshot", "ReplicatedEventEnvelope"})
  void aPekkoThatLacksAPrivatePartIsRefusedByName(String part) {
    assertThatThrownBy(() -> PekkoInternals.check(without(part)))
        .isInstanceOf(StoreSetupException.class)
        .hasMessageContaining(part);
  }

  @Test
  void theTypedModuleIsNotNeeded() {
    assertThatCode(() -> PekkoInternals.check(without(".typed."))).doesNotThrowAnyException();
  }

  private static ClassLoader without(String part) {
    return new ClassLoader(PekkoInternalsTest.class.getClassLoader()) {
      @Override
      protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
        if (name.contains(part)) {
          throw new ClassNotFoundException(name);
        }
        return super.loadClass(name, resolve);
      }
    };
  }
}
