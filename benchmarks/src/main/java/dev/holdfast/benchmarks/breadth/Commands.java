package dev.holdfast.benchmarks.breadth;

import dev.holdfast.app.cli.HoldfastCommand;
import dev.holdfast.benchmarks.Check;
import dev.holdfast.operator.admin.Views;
import dev.holdfast.persistence.testing.TestDatabase;
import dev.holdfast.session.SessionId;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** The command line, inside this JVM so that the time to start one does not hide the rest. */
final class Commands {
  private Commands() {}

  /** Leaves the input in the store. */
  static void measure(Pass pass, TestDatabase database) throws Exception {
    String file = pass.input.write(pass.folder.resolve("input.jsonl")).toString();
    String id = Input.LONG.toString();
    pass.once("cli run", () -> run(database, "run", file));
    pass.once("cli resume", () -> run(database, "run", file));
    pass.repeated(
        "cli export",
        () ->
            Check.equal(
                "Exported lines", run(database, "export").lines().count(), pass.input.sessions()));
    for (String command :
        List.of("sessions", "show " + id, "replay " + id, "verify", "repair", "receipts")) {
      String[] words = command.split(" ", -1);
      pass.repeated("cli " + words[0], () -> run(database, words));
    }
    pass.once(
        "cli backup", () -> run(database, "backup", pass.folder.resolve("cli-backup").toString()));
    String turns =
        Views.JSON.readTree(run(database, "replay", id, "--json")).path("turns").asText();
    pass.once("cli fork", () -> run(database, "fork", id, "cli-fork", "--turn", turns));
    pass.once("cli erase", () -> run(database, "erase", "cli-fork"));
  }

  /** One session for each action, so these should not grow with the store. */
  static void act(Pass pass, TestDatabase database, Map<String, SessionId> waiting)
      throws Exception {
    for (Map.Entry<String, SessionId> action : waiting.entrySet()) {
      String[] words = (action.getKey() + " " + action.getValue()).split(" ", -1);
      pass.once("cli " + words[0], () -> run(database, words));
    }
  }

  static String run(TestDatabase database, String... words) {
    StringWriter out = new StringWriter();
    StringWriter err = new StringWriter();
    int status =
        HoldfastCommand.execute(
            new PrintWriter(out),
            new PrintWriter(err),
            Stream.concat(Stream.of(words), Stream.of("--store", database.url()))
                .toArray(String[]::new));
    Check.that(status == 0, "holdfast " + words[0] + " ended with " + status + ": " + err);
    return out.toString();
  }
}
