package dev.holdfast.app.cli;

import dev.holdfast.operator.admin.Views;
import java.io.PrintWriter;
import java.util.Objects;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.ScopeType;

/** The root of the command line. */
@Command(
    name = "holdfast",
    mixinStandardHelpOptions = true,
    scope = ScopeType.INHERIT,
    versionProvider = HoldfastCommand.Version.class,
    description = "Keeps agent sessions correct through crashes, lost nodes and flipped bits.",
    subcommands = {
      DemoCommand.class,
      RunCommand.class,
      ServeCommand.class,
      ExportCommand.class,
      SessionsCommand.class,
      ShowCommand.class,
      ReplayCommand.class,
      VerifyCommand.class,
      RepairCommand.class,
      RebuildCommand.class,
      ReceiptsCommand.class,
      BackupCommand.class,
      DoubtsCommand.class,
      ResolveCommand.class,
      SettleCommand.class,
      ApproveCommand.class,
      CancelCommand.class,
      ResumeCommand.class,
      ForkCommand.class,
      EraseCommand.class,
      AdoptCommand.class,
      EncryptCommand.class,
      SchemaCommand.class
    },
    footer =
        "%nExit status: 0 fine, 1 damage or unfinished sessions, 2 bad usage or input, 3 store unavailable.")
public final class HoldfastCommand {
  private HoldfastCommand() {}

  /** Runs one command, and returns its exit status. */
  public static int execute(PrintWriter out, PrintWriter err, String... arguments) {
    int status =
        new CommandLine(new HoldfastCommand())
            .setOut(out)
            .setErr(err)
            .setExpandAtFiles(false)
            .setCaseInsensitiveEnumValuesAllowed(true)
            .setParameterExceptionHandler((e, given) -> {
              err.println(
                  "holdfast: "
                      + Views.printable(String.valueOf(e.getMessage()))
                      + ". See "
                      + e.getCommandLine().getCommandSpec().qualifiedName()
                      + " --help.");
              return Exit.BAD_INPUT;
            })
            .setExecutionExceptionHandler((e, command, parsed) -> {
              int known = Exit.of(e).orElseThrow(() -> e);
              err.println("holdfast: " + Views.printable(String.valueOf(e.getMessage())));
              return known;
            })
            .execute(arguments);
    if (out.checkError()) {
      err.println("holdfast: the output could not be written in full");
      return Math.max(status, Exit.UNAVAILABLE);
    }
    return status;
  }

  static final class Version implements CommandLine.IVersionProvider {
    @Override
    public String[] getVersion() {
      return new String[] {
        "holdfast "
            + Objects.requireNonNullElse(
                HoldfastCommand.class.getPackage().getImplementationVersion(), "(not packaged)")
      };
    }
  }
}
