package dev.holdfast.operator.client;

import com.fasterxml.jackson.databind.JsonNode;
import dev.holdfast.guard.receipt.Receipt;
import dev.holdfast.operator.admin.Admin;
import dev.holdfast.operator.admin.Outcome;
import dev.holdfast.operator.admin.Views;
import dev.holdfast.operator.internal.http.Token;
import dev.holdfast.operator.internal.http.Urls;
import dev.holdfast.persistence.BackupReport;
import dev.holdfast.persistence.StoreUnavailableException;
import dev.holdfast.persistence.StoredReceipt;
import dev.holdfast.persistence.VerifyReport;
import dev.holdfast.session.Approval;
import dev.holdfast.session.Resolution;
import dev.holdfast.session.SessionException;
import dev.holdfast.session.SessionId;
import dev.holdfast.session.SessionStatus;
import dev.holdfast.session.archive.SessionSummary;
import dev.holdfast.session.archive.TimelineEntry;
import java.net.URI;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.LongConsumer;
import org.apache.pekko.persistence.typed.javadsl.Effect;
import org.jspecify.annotations.Nullable;

/** An admin on a running node. Folders are on that node's machine, and progress is not reported. */
public final class RemoteAdmin implements Admin {
  private static final long TIMELINE_PAGE = 1000;

  private final NodeClient node;
  private final String operator;

  /**
   * Fails at once if the node is away or refuses the token.
   *
   * @param url where the node's {@code api/} hangs
   * @param operator recorded for the actions that name none themselves
   */
  public RemoteAdmin(URI url, String token, String operator) {
    this.node = new NodeClient(url, new Token(token));
    this.operator = operator;
    node.get("store");
  }

  @Override
  public List<SessionSummary> sessions(
      @Nullable SessionStatus status, String prefix, @Nullable SessionId after, int limit) {
    return list(
        node.get(
                Urls.with(
                    "sessions",
                    "status",
                    status == null ? null : status.label(),
                    "prefix",
                    prefix,
                    "after",
                    after,
                    "limit",
                    limit))
            .path("sessions"),
        SessionSummary.class);
  }

  @Override
  public Optional<SessionSummary> find(SessionId id) {
    try {
      return Optional.of(read(node.get(path(id, "/summary")), SessionSummary.class));
    } catch (SessionException.NotFound e) {
      return Optional.empty();
    }
  }

  @Override
  public Detail detail(SessionId id) {
    return read(node.get(path(id, "")), Detail.class);
  }

  @Override
  public List<TimelineEntry> timeline(SessionId id, long from, long to) {
    List<TimelineEntry> entries = new ArrayList<>();
    for (long next = from; next <= to; ) {
      JsonNode page =
          node.get(
              Urls.with(
                  path(id, "/timeline"),
                  "from",
                  next,
                  "limit",
                  Math.min(TIMELINE_PAGE - 1, to - next) + 1));
      entries.addAll(list(page.path("entries"), TimelineEntry.class));
      if (!page.hasNonNull("next")) {
        break;
      }
      next = page.path("next").asLong();
    }
    return entries;
  }

  @Override
  public JsonNode state(SessionId id) {
    return node.get(path(id, "/state")).path("state");
  }

  @Override
  public Replay replay(SessionId id, long sequence) {
    return read(node.get(Urls.with(path(id, "/replay"), "to", sequence)), Replay.class);
  }

  @Override
  public VerifyReport verify(LongConsumer progress) {
    return read(node.post("store/verify"), VerifyReport.class);
  }

  @Override
  public List<StoredReceipt> receipts(@Nullable String streamId, long before, int limit) {
    return list(
        node.get(Urls.with("receipts", "stream", streamId, "before", before, "limit", limit))
            .path("receipts"),
        StoredReceipt.class);
  }

  @Override
  public List<Receipt> repair(@Nullable String backup, LongConsumer progress) {
    return list(
        node.post("store/repair", "from", backup, "operator", operator).path("receipts"),
        Receipt.class);
  }

  @Override
  public List<Receipt> repairWithRewrite(@Nullable String backup, LongConsumer progress) {
    return list(node.post("store/rewrite", "from", backup).path("receipts"), Receipt.class);
  }

  @Override
  public void waiveMirror(String by) {
    node.post("store/waive-mirror", "operator", by);
  }

  @Override
  public Receipt acceptHead(String streamId, String by, @Nullable String backup) {
    return read(
        node.post("store/accept-head", "stream", streamId, "from", backup, "operator", by),
        Receipt.class);
  }

  @Override
  public BackupReport backup(String folder, LongConsumer progress) {
    return read(node.post("store/backup", "folder", folder), BackupReport.class);
  }

  @Override
  public void resolve(SessionId id, String callId, Resolution resolution, String by) {
    resolve(path(id, "/resolve"), "call", callId, resolution, by);
  }

  @Override
  public Halts doubts(@Nullable String tool, @Nullable String cause, @Nullable SessionId after) {
    return read(
        node.get(Urls.with("doubts", "tool", tool, "cause", cause, "after", after)), Halts.class);
  }

  @Override
  public Settled resolveAll(List<Effect> effects, Resolution resolution, String by) {
    return read(resolve("doubts/resolve", "effects", effects, resolution, by), Settled.class);
  }

  private JsonNode resolve(
      String path, String field, Object which, Resolution resolution, String by) {
    return node.post(
        path,
        field,
        which,
        "outcome",
        Outcome.of(resolution).label(),
        "result",
        resolution instanceof Resolution.Happened happened ? happened.result() : null,
        "reason",
        resolution instanceof Resolution.Failed failed ? failed.reason() : null,
        "operator",
        by);
  }

  @Override
  public void answer(SessionId id, String callId, Approval approval) {
    node.post(
        path(id, "/approve"),
        "call",
        callId,
        "approved",
        approval.approved(),
        "comment",
        approval.comment(),
        "operator",
        approval.operator());
  }

  @Override
  public void cancel(SessionId id, @Nullable Long turn, String by, String reason) {
    node.post(path(id, "/cancel"), "turn", turn, "reason", reason, "operator", by);
  }

  @Override
  public void resume(SessionId id, long turn, String by) {
    node.post(path(id, "/resume"), "turn", turn, "operator", by);
  }

  @Override
  public SessionId fork(SessionId id, long turn, String name, String by) {
    return SessionId.parse(
        node.post(path(id, "/fork"), "turn", turn, "name", name, "operator", by)
            .path("id")
            .asText());
  }

  @Override
  public void erase(SessionId id, String by) {
    node.post(path(id, "/erase"), "operator", by);
  }

  @Override
  public void close() {}

  private static String path(SessionId id, String rest) {
    return "sessions/" + Urls.segment(id.agent()) + "/" + Urls.segment(id.name()) + rest;
  }

  private static <T> T read(JsonNode json, Class<T> type) {
    return Views.JSON.convertValue(json, type);
  }

  private static <T> List<T> list(JsonNode json, Class<T> type) {
    if (!json.isArray()) {
      throw new StoreUnavailableException("The answer is not that of a Holdfast node");
    }
    return json.valueStream().map(element -> read(element, type)).toList();
  }
}
