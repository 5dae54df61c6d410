package dev.holdfast.app.cli;

import com.fasterxml.jackson.databind.JsonNode;
import dev.holdfast.operator.admin.Admin;
import dev.holdfast.persistence.SnapshotInfo;
import dev.holdfast.session.SessionId;
import dev.holdfast.session.SessionStatus;
import dev.holdfast.session.archive.PendingCall;
import dev.holdfast.session.archive.SessionSummary;
import dev.holdfast.session.archive.TimelineEntry;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(
    name = "show",
    description = "Show a session's status and timeline. With --json, all that it recorded.")
final class ShowCommand extends AdminCommand {
  private static final int PAGE = 1000;
  private static final int MAX_INPUT_CHARS = 500;

  @Parameters(paramLabel = "ID", description = "The session.")
  private String session = "";

  ShowCommand() {
    super(Need.READ);
  }

  @Override
  int run(Admin admin) {
    SessionId id = sessionNamed(admin, session);
    Admin.Detail detail = admin.detail(id);
    SessionSummary summary = detail.summary();
    boolean damaged = summary.status() == SessionStatus.QUARANTINED;
    report(
        detail,
        () ->
            id
                + ": "
                + summary.status().label()
                + (damaged
                    ? ", " + summary.damage()
                    : detail.digest() == null
                        ? ""
                        : ", "
                            + count(detail.turns(), "turn")
                            + ", "
                            + count(summary.records(), "record")
                            + ", state "
                            + detail.digest()));
    Map<Long, SnapshotInfo> snapshots =
        detail.snapshots().stream()
            .collect(Collectors.toMap(SnapshotInfo::sequence, snapshot -> snapshot));
    for (long from = 1; summary.status() != SessionStatus.ERASED; from += PAGE) {
      List<TimelineEntry> page = admin.timeline(id, from, from + PAGE - 1);
      page.forEach(entry ->
          report(
              entry,
              () ->
                  "%6d  %-24s  %s".formatted(entry.sequence(), entry.at(), entry.summary())
                      + (entry.type().equals("end") && snapshots.containsKey(entry.sequence())
                          ? " (snapshot)"
                          : "")));
      if (page.isEmpty() || page.getLast().sequence() < from + PAGE - 1) {
        break;
      }
    }
    if (!json) {
      detail.pending().forEach(call -> print(describe(call)));
      detail
          .halted()
          .forEach(
              child -> print("Halted below it: " + child.id() + ", " + child.status().label()));
      detail
          .queued()
          .forEach(queued ->
              print(
                  "Queued "
                      + queued.requestId()
                      + " at "
                      + queued.at()
                      + ": "
                      + excerpt(queued.request())));
      detail
          .earlier()
          .forEach(effect ->
              print(
                  "Done before: "
                      + effect.id()
                      + " "
                      + effect.name()
                      + " at "
                      + effect.at()
                      + ": "
                      + excerpt(effect.input())));
      if (summary.stuckOn() != null) {
        print("Stuck on " + summary.stuckOn() + ", until " + summary.wakeAt());
      }
      if (detail.failure() != null) {
        print(detail.failure());
      }
    }
    return damaged ? Exit.DAMAGED_OR_UNFINISHED : Exit.FINE;
  }

  private static String describe(PendingCall call) {

    return "Pending "
        + call.kind().name().toLowerCase(Locale.ROOT)
        + " "
        + call.id()
        + " "
        + call.name()
        + (call.doubt() == null ? "" : ", in doubt (" + call.doubt() + ")")
        + (call.key() == null ? "" : ", key " + call.key())
        + (call.deadline() == null ? "" : ", until " + call.deadline())
        + (call.failure() == null ? "" : ", last failure " + call.failure())
        + (call.input().isNull() ? "" : ": " + excerpt(call.input()));
  }

  private static String excerpt(JsonNode value) {
    String text = value.toString();
    return text.length() > MAX_INPUT_CHARS ? text.substring(0, MAX_INPUT_CHARS) + "..." : text;
  }
}
