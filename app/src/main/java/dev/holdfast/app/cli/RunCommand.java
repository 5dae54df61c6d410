package dev.holdfast.app.cli;

import dev.holdfast.app.transcript.Player;
import dev.holdfast.app.transcript.ToolEndpoint;
import dev.holdfast.app.transcript.TranscriptFiles;
import java.net.URI;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "run",
    description = "Play recorded conversations through live sessions. Running it again resumes.")
final class RunCommand extends BaseCommand {
  enum Policy {
    PARK,
    RETRY
  }

  @Parameters(
      arity = "1..*",
      paramLabel = "FILE",
      description =
          "JSON Lines, a JSON object or a JSON array, in OpenAI or Anthropic form; or a folder of such files.")
  private List<Path> paths = new ArrayList<>();

  @Mixin private final StoreOptions store = new StoreOptions();

  @Option(
      names = "--tool-url",
      paramLabel = "URL",
      description = "Also POST each tool call here, with an Idempotency-Key header.")
  private @Nullable URI toolUrl;

  @Option(
      names = "--in-doubt",
      paramLabel = "park|retry",
      description = "What to do with a call that may have been delivered. Default: park.")
  private Policy policy = Policy.PARK;

  @Option(
      names = "--concurrency",
      paramLabel = "N",
      description = "Conversations at once, 1 to 1000. Default: 64.")
  private int concurrency = 64;

  @Option(names = "--json", description = "Print the summary as JSON.")
  private boolean json;

  @Override
  public Integer call() {
    if (concurrency < 1 || concurrency > 1000) {
      throw new IllegalArgumentException("--concurrency is from 1 to 1000");
    }
    ToolEndpoint endpoint = toolUrl == null ? null : new ToolEndpoint(toolUrl);
    TranscriptFiles files = TranscriptFiles.under(paths);
    Player.Summary summary;
    try (Player player =
        new Player(
            () -> store.startNode("holdfast.sessions { idle-timeout = 1s, ask-timeout = 5m }"),
            endpoint,
            policy == Policy.RETRY,
            concurrency,
            this::warn)) {
      summary = withProgress("Playing", files.bytes(), progress -> player.play(files, progress));
    }
    if (json) {
      printJson(summary);
    } else {
      print(
          count(summary.finished(), "conversation")
              + " finished ("
              + summary.alreadyFinished()
              + " of them before this run), "
              + summary.unfinished()
              + " unfinished, "
              + summary.refused()
              + " refused. This run ended "
              + count(summary.turns(), "turn")
              + " and made "
              + count(summary.toolCalls(), "tool call")
              + ".");
    }
    return summary.unavailable()
        ? Exit.UNAVAILABLE
        : summary.refused() > 0
            ? Exit.BAD_INPUT
            : summary.unfinished() > 0 ? Exit.DAMAGED_OR_UNFINISHED : Exit.FINE;
  }
}
