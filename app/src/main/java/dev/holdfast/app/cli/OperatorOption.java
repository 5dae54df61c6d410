package dev.holdfast.app.cli;

import picocli.CommandLine.Option;

/** Under whose name an action is recorded. */
final class OperatorOption {
  @Option(
      names = "--by",
      paramLabel = "NAME",
      description =
          "Who to record as the operator. Default: your user name. A named token gives its own.")
  String name = System.getProperty("user.name");
}
