package dev.holdfast.app.cli;

import dev.holdfast.operator.admin.Admin;
import dev.holdfast.session.SessionId;
import dev.holdfast.session.archive.HaltedCall;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options that choose among the effects in doubt. */
final class DoubtSelection {
  @Option(names = "--tool", paramLabel = "NAME", description = "Only calls of this tool.")
  private @Nullable String tool;

  @Option(
      names = "--cause",
      paramLabel = "TEXT",
      description = "Only those whose cause has this text in it.")
  private @Nullable String cause;

  @Option(
      names = "--key",
      paramLabel = "KEY",
      split = "[,\\s]+",
      description = "Only those with these idempotency keys.")
  private @Nullable List<String> keys;

  boolean isGiven() {
    return tool != null || cause != null || keys != null;
  }

  /** All are read first, so that one that comes back into doubt meanwhile is not taken twice. */
  List<HaltedCall> in(Admin admin) {
    Set<String> wanted = keys == null ? null : Set.copyOf(keys);
    List<HaltedCall> found = new ArrayList<>();
    SessionId after = null;
    do {
      Admin.Halts page = admin.doubts(tool, null, after);
      page.calls().stream()
          .filter(effect ->
              (cause == null || String.valueOf(effect.cause()).contains(cause))
                  && (wanted == null || wanted.contains(String.valueOf(effect.key()))))
          .forEach(found::add);
      after = page.next();
    } while (after != null);
    return found;
  }
}
