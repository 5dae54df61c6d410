package dev.holdfast.app.demo;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.function.Consumer;

/** Runs one demo in a temporary folder. */
public final class Demo {
  public static final List<String> MODES =
      List.of("nominal", "replay-verify", "crash-recovery", "crash-recovery --corrupt", "bit-flip");

  private Demo() {}

  /** Returns whether every check held. */
  public static boolean run(String mode, Consumer<String> out) {
    out.accept("== " + mode);
    try (Stage stage = new Stage(out)) {
      switch (mode) {
        case "nominal" -> SteadyRun.nominal(stage);
        case "replay-verify" -> SteadyRun.replay(stage);
        case "bit-flip" -> BitFlip.show(stage);
        default -> CrashRecovery.show(stage, mode.endsWith("--corrupt"));
      }
      out.accept("");
      return stage.allHeld();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
