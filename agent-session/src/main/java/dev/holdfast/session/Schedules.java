package dev.holdfast.session;

import com.fasterxml.jackson.databind.JsonNode;
import dev.holdfast.session.internal.node.Node;
import dev.holdfast.session.internal.schedule.ScheduleAgent;
import dev.holdfast.session.internal.schedule.ScheduleAgent.Action;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletionStage;

/**
 * * The store's schedules. Each firing submits one request, once, whichever nodes are up. Its id is
 * the schedule's name, {@code @} and the firing's time. A name that is not set gives {@link
 * SessionException.NotFound}.
 */
public final class Schedules {
  /** Leaves room in a session's name for a firing's time. */
  private static final int MAX_SESSION_CHARS = 160;

  private final Node node;

  Schedules(Node node) {
    this.node = node;
  }

  /**
   * Creates or changes a schedule. Setting the same times again moves no firing and ends no pause,
   * so do it at every start.
   */
  public <I> CompletionStage<ScheduleStatus> put(
      String name, Schedule schedule, Session<I, ?> session, I request) {
    return put(name, schedule, session, request, "");
  }

  /** The same, recorded under an operator's name. */
  public <I> CompletionStage<ScheduleStatus> put(
      String name, Schedule schedule, Session<I, ?> session, I request, String operator) {
    return node.gateway()
        .offThread(() -> {
          if (session.id().name().length() > MAX_SESSION_CHARS) {
            throw new IllegalArgumentException(
                "The name of a scheduled session has at most " + MAX_SESSION_CHARS + " characters");
          }
          JsonNode json =
              node.values()
                  .<JsonNode>decode(
                      node.values().encode("A request", request, session.requestType()),
                      JsonNode.class);
          return new ScheduleAgent.Request(
              Action.PUT,
              new ScheduleAgent.Definition(schedule, session.id().toString(), json),
              operator);
        })
        .thenCompose(put -> send(name, put))
        .thenApply(stored -> stored.status(name).orElseThrow(() -> notFound(name)));
  }

  /** The firings that fall in a pause do not count as missed. */
  public CompletionStage<ScheduleStatus> pause(String name, String operator) {
    return change(name, Action.PAUSE, operator);
  }

  public CompletionStage<ScheduleStatus> resume(String name, String operator) {
    return change(name, Action.RESUME, operator);
  }

  /** Fires once now, even in a pause. The rule for overlaps holds. */
  public CompletionStage<ScheduleStatus> trigger(String name, String operator) {
    return change(name, Action.TRIGGER, operator);
  }

  /** Requests that it has sent stay. */
  public CompletionStage<Void> remove(String name, String operator) {
    return sendIfSet(name, Action.REMOVE, operator).thenAccept(stored -> {});
  }

  /** In the order of their names. One that is quarantined is left out. */
  public CompletionStage<List<ScheduleStatus>> list() {
    return node.gateway()
        .offThread(() -> {
          List<ScheduleStatus> all = new ArrayList<>();
          node.archive()
              .forEach(
                  null,
                  ScheduleAgent.NAME + "/",
                  summary -> {
                    if (summary.status() != SessionStatus.ERASED
                        && summary.status() != SessionStatus.QUARANTINED) {
                      read(summary.id()).ifPresent(all::add);
                    }
                  });
          return all;
        });
  }

  private Optional<ScheduleStatus> read(SessionId id) {
    return node.archive()
        .stateAt(id, Long.MAX_VALUE)
        .state()
        .get(ScheduleAgent.KEY, ScheduleAgent.Stored.class)
        .flatMap(stored -> stored.status(id.name()));
  }

  private CompletionStage<ScheduleStatus> change(String name, Action action, String operator) {
    return sendIfSet(name, action, operator)
        .thenApply(stored -> stored.status(name).orElseThrow(() -> notFound(name)));
  }

  private CompletionStage<ScheduleAgent.Stored> sendIfSet(
      String name, Action action, String operator) {
    return node.gateway()
        .offThread(() ->
            node.archive()
                .find(idOf(name))
                .flatMap(summary -> read(summary.id()))
                .orElseThrow(() -> notFound(name)))
        .thenCompose(set -> send(name, new ScheduleAgent.Request(action, null, operator)));
  }

  private CompletionStage<ScheduleAgent.Stored> send(String name, ScheduleAgent.Request request) {
    node.hostSchedules();
    Session<ScheduleAgent.Request, ScheduleAgent.Stored> session =
        new Session<>(node, idOf(name), ScheduleAgent.Request.class, ScheduleAgent.Stored.class);
    String id = request.action().name().toLowerCase(Locale.ROOT) + "-" + UUID.randomUUID();
    return session
        .submit(id, request)
        .thenCompose(stored -> session.signal(id, ScheduleAgent.LOOK, true))
        .thenCompose(told -> session.ask(id, request));
  }

  private static SessionId idOf(String name) {
    return new SessionId(ScheduleAgent.NAME, name);
  }

  private static SessionException notFound(String name) {
    return new SessionException.NotFound("There is no schedule " + name);
  }
}
