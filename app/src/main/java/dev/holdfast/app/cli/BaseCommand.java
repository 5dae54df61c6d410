package dev.holdfast.app.cli;

import dev.holdfast.operator.admin.Views;
import java.util.Locale;
import java.util.concurrent.Callable;
import java.util.function.Function;
import java.util.function.LongConsumer;
import me.tongfei.progressbar.ProgressBar;
import me.tongfei.progressbar.ProgressBarBuilder;
import me.tongfei.progressbar.ProgressBarStyle;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Spec;

/** A command's two streams. Whatever is printed through here is safe for a terminal. */
@SuppressWarnings("NullAway.Init") // Set by picocli.
abstract class BaseCommand implements Callable<Integer> {
  @Spec private CommandSpec spec;

  /** A line of the result. */
  final void print(String line) {
    spec.commandLine().getOut().println(Views.printable(line));
  }

  final void printJson(Object value) {
    Views.writeLine(Views.JSON.writer(), value, spec.commandLine().getOut()::print);
  }

  final void printIndentedJson(Object value) {
    Views.writeLine(
        Views.JSON.writerWithDefaultPrettyPrinter(), value, spec.commandLine().getOut()::print);
  }

  final void flush() {
    spec.commandLine().getOut().flush();
  }

  /** A line on stderr. */
  final void warn(String line) {
    spec.commandLine().getErr().println(Views.printable(line));
  }

  /**
   * Runs {@code work} under a progress bar if a person is watching. {@code total} is -1 when
   * unknown.
   */
  final <T> T withProgress(String task, long total, Function<LongConsumer, T> work) {
    if (!isInteractive()) {
      return work.apply(done -> {});
    }
    try (ProgressBar bar =
        new ProgressBarBuilder()
            .setTaskName(task)
            .setInitialMax(total)
            .setStyle(ProgressBarStyle.ASCII)
            .setUpdateIntervalMillis(200)
            .clearDisplayOnFinish()
            .build()) {
      return work.apply(bar::stepTo);
    }
  }

  @SuppressWarnings("SystemConsoleNull") // Java 25 has a console only on a terminal.
  private static boolean isInteractive() {
    return System.console() != null;
  }

  static String count(long number, String noun) {
    return String.format(Locale.ROOT, "%,d %s%s", number, noun, number == 1 ? "" : "s");
  }
}
