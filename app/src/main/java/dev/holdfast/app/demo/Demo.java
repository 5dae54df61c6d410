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
    try (DemoRun demo = new DemoRun(out)) {
      switch (mode) {
        case "nominal" -> SteadyRun.nominal(demo);
        case "replay-verify" -> SteadyRun.replay(demo);
        case "bit-flip" -> BitFlip.show(demo);
        default -> CrashRecovery.show(demo, mode.endsWith("--corrupt"));
      }
      out.accept("");
      return demo.allHeld();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
