package dev.holdfast.app.cli;

import dev.holdfast.app.demo.Demo;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "demo",
    description = "Show the guarantees on real processes and a real, temporary store.")
final class DemoCommand extends BaseCommand {
  @Parameters(
      arity = "0..1",
      paramLabel = "MODE",
      description = "nominal, replay-verify, crash-recovery or bit-flip. Default: all.")
  private @Nullable String mode;

  @Option(
      names = "--corrupt",
      description = "With crash-recovery: also damage the newest snapshot.")
  private boolean corrupt;

  @Override
  public Integer call() {
    // The demo tells of the damage itself.
    System.getProperties().putIfAbsent("org.slf4j.simpleLogger.log.dev.holdfast.integrity", "off");
    String wanted =
        corrupt ? Objects.requireNonNullElse(mode, "crash-recovery") + " --corrupt" : mode;
    List<String> modes =
        Demo.MODES.stream().filter(name -> wanted == null || name.equals(wanted)).toList();
    if (modes.isEmpty()) {
      throw new IllegalArgumentException(
          "There is no demo " + wanted + ". The demos are " + String.join(", ", Demo.MODES) + ".");
    }
    boolean held = true;
    for (String name : modes) {
      held &=
          Demo.run(
              name,
              line -> {
                print(line);
                flush();
              });
    }
    print(held ? "Every check held." : "A check FAILED.");
    return held ? Exit.FINE : Exit.DAMAGED_OR_UNFINISHED;
  }
}
