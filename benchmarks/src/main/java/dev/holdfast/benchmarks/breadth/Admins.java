package dev.holdfast.benchmarks.breadth;

import dev.holdfast.benchmarks.Check;
import dev.holdfast.operator.admin.Admin;
import dev.holdfast.operator.admin.LocalAdmin;
import dev.holdfast.session.Approval;
import dev.holdfast.session.EmbeddedHoldfast;
import dev.holdfast.session.Operations;
import dev.holdfast.session.OutcomeUnknownException;
import dev.holdfast.session.Resolution;
import dev.holdfast.session.Session;
import dev.holdfast.session.SessionId;
import dev.holdfast.session.SessionStatus;
import dev.holdfast.session.Sessions;
import dev.holdfast.session.Turn;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BiConsumer;
import java.util.stream.IntStream;

/** What an operator does, through the Java API and through HTTP. */
final class Admins {
  private static final String OPERATOR = "benchmark";
  private static final long END = Long.MAX_VALUE;

  private Admins() {}

  static void measure(Pass pass, EmbeddedHoldfast node, Admin remote) throws Exception {
    Operations operations = node.holdfast().operations();
    Sessions<String, String> waiting =
        node.holdfast().register("waiting", String.class, String.class, Admins::stop);
    Admin local = LocalAdmin.on(operations, () -> {});
    read(pass, "java", local);
    read(pass, "http", remote);
    act(pass, "java", local, waiting);
    act(pass, "http", remote, waiting);
  }

  private static void read(Pass pass, String via, Admin admin) throws Exception {
    SessionId id = Input.LONG;
    int messages = pass.input.messages().size();
    pass.repeated(
        via + " sessions",
        () ->
            Check.equal(
                "Idle sessions",
                admin.sessions(SessionStatus.IDLE, id.agent(), null, 500).size(),
                pass.input.sessions()));
    pass.repeated(via + " detail", () -> Check.that(admin.detail(id).turns() > 0, "No turns"));
    pass.repeated(
        via + " timeline",
        () -> Check.that(admin.timeline(id, 1, END).size() > messages / 2, "A short timeline"));
    pass.repeated(via + " state", () -> Check.that(admin.state(id).has("lists"), "No lists"));
    pass.repeated(via + " replay", () -> Check.that(admin.replay(id, END).parity(), "No parity"));
    pass.repeated(
        via + " verify", () -> Check.that(admin.verify(records -> {}).isClean(), "Damage"));
    pass.repeated(
        via + " repair", () -> Check.equal("Repairs", admin.repair(null, records -> {}).size(), 0));
    pass.repeated(
        via + " receipts", () -> Check.equal("Receipts", admin.receipts(null, END, 100).size(), 0));
  }

  private static void act(Pass pass, String via, Admin admin, Sessions<String, String> waiting)
      throws Exception {
    pass.once(
        via + " backup",
        () -> admin.backup(pass.folder.resolve(via + "-backup").toString(), streams -> {}));
    long turns = admin.detail(Input.LONG).turns();
    SessionId fork = new SessionId(Input.LONG.agent(), via + "-fork");
    pass.once(via + " fork", () -> admin.fork(Input.LONG, turns, fork.name(), OPERATOR));
    pass.once(via + " erase", () -> admin.erase(fork, OPERATOR));
    Map<String, BiConsumer<SessionId, String>> actions =
        new TreeMap<>(
            Map.of(
                "approve", (id, call) -> admin.answer(id, call, new Approval(true, OPERATOR, "")),
                "cancel", (id, call) -> admin.cancel(id, null, OPERATOR, "enough"),
                "resolve",
                    (id, call) ->
                        admin.resolve(id, call, new Resolution.Happened("done"), OPERATOR)));
    for (Map.Entry<String, BiConsumer<SessionId, String>> action : actions.entrySet()) {
      Map<SessionId, String> calls =
          stopped(admin, waiting, via, action.getKey(), pass.input.conversations().size());
      pass.once(via + " " + action.getKey(), () -> calls.forEach(action.getValue()));
    }
    int count =
        stopped(admin, waiting, via + "-many", "resolve", pass.input.conversations().size()).size();
    List<Admin.Effect> doubts = new ArrayList<>();
    pass.once(
        via + " doubts",
        () ->
            admin
                .doubts("pay", null, null)
                .calls()
                .forEach(call -> doubts.add(new Admin.Effect(call.session(), call.call()))));
    pass.once(
        via + " settle",
        () ->
            Check.equal(
                "Settled",
                admin.resolveAll(doubts, new Resolution.Happened("done"), OPERATOR).settled(),
                count));
  }

  /**
   * Leaves one session waiting for each action, for a command line that has the store to itself.
   */
  static Map<String, SessionId> leaveWaiting(EmbeddedHoldfast node) {
    Sessions<String, String> waiting =
        node.holdfast().register("left", String.class, String.class, Admins::stop);
    Admin admin = LocalAdmin.on(node.holdfast().operations(), () -> {});
    Map<String, SessionId> sessions = new TreeMap<>();
    for (String action : List.of("approve", "cancel", "resolve --retry")) {
      sessions.put(
          action,
          stopped(admin, waiting, "cli", action.split(" ", -1)[0], 1).keySet().iterator().next());
    }
    return sessions;
  }

  /** New sessions, each with the call that it waits on. */
  private static Map<SessionId, String> stopped(
      Admin admin, Sessions<String, String> waiting, String via, String action, int count) {
    List<Session<String, String>> sessions =
        IntStream.range(0, count).mapToObj(i -> waiting.get(via + "-" + action + "-" + i)).toList();
    sessions.stream()
        .map(session -> session.submit("1", action).toCompletableFuture())
        .toList()
        .forEach(CompletableFuture::join);
    Map<SessionId, String> calls = new LinkedHashMap<>();
    for (Session<String, String> session : sessions) {
      while (admin.find(session.id()).orElseThrow().status() == SessionStatus.RUNNING) {
        LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(1));
      }
      calls.put(session.id(), admin.detail(session.id()).pending().get(0).id());
    }
    return calls;
  }

  private static String stop(Turn turn, String action) {
    return action.equals("resolve")
        ? turn.effect(
            "pay",
            action,
            String.class,
            (input, key) -> {
              throw new OutcomeUnknownException("The line broke", null);
            })
        : turn.awaitApproval("pay", action).operator();
  }
}
