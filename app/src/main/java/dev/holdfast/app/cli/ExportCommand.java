package dev.holdfast.app.cli;

import com.fasterxml.jackson.databind.JsonNode;
import dev.holdfast.app.transcript.Playback;
import dev.holdfast.operator.admin.Admin;
import dev.holdfast.session.SessionException;
import dev.holdfast.session.SessionId;
import dev.holdfast.session.SessionStatus;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(
    name = "export",
    description = "Print conversations as JSON Lines, rebuilt from verified state.")
final class ExportCommand extends AdminCommand {
  @Parameters(
      paramLabel = "ID",
      description = "The sessions. Default: all that hold a conversation.")
  private List<String> sessions = new ArrayList<>();

  private int status = Exit.FINE;

  ExportCommand() {
    super(Need.READ);
  }

  @Override
  int run(Admin admin) {
    if (sessions.isEmpty()) {
      Set<SessionId> quarantined = new HashSet<>();
      // A session that has lost its head is listed only among these.
      forEachSession(
          admin,
          SessionStatus.QUARANTINED,
          "",
          session -> {
            quarantined.add(session.id());
            export(admin, session.id());
          });
      forEachSession(
          admin,
          null,
          "",
          session -> {
            if (session.status() != SessionStatus.ERASED && !quarantined.contains(session.id())) {
              export(admin, session.id());
            }
          });
    }
    sessions.stream()
        .map(name -> sessionNamed(admin, name))
        .toList()
        .forEach(id -> export(admin, id));
    return status;
  }

  private void export(Admin admin, SessionId id) {
    try {
      JsonNode state = admin.state(id);
      Optional<JsonNode> conversation = Playback.export(id, state);
      conversation.ifPresent(this::printJson);
      if (!Playback.isWhole(id, state)) {
        problem("Session " + id + " is unfinished; only its whole turns are exported");
      } else if (conversation.isEmpty() && !sessions.isEmpty()) {
        throw new IllegalArgumentException(
            "Session " + id + " holds no list named messages. See its state with holdfast replay.");
      }
    } catch (SessionException.Quarantined e) {
      problem(String.valueOf(e.getMessage()));
    }
  }

  private void problem(String message) {
    warn("holdfast: " + message);
    status = Exit.DAMAGED_OR_UNFINISHED;
  }
}
