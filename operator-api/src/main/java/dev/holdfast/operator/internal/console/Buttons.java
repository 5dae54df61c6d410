package dev.holdfast.operator.internal.console;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.TextNode;
import dev.holdfast.guard.seal.Hash;
import dev.holdfast.operator.admin.Admin;
import dev.holdfast.operator.admin.LocalAdmin;
import dev.holdfast.operator.admin.Outcome;
import dev.holdfast.operator.admin.Recent;
import dev.holdfast.operator.admin.Views;
import dev.holdfast.operator.internal.http.Exchange;
import dev.holdfast.operator.internal.http.Problem;
import dev.holdfast.operator.internal.http.Urls;
import dev.holdfast.persistence.concurrent.Futures;
import dev.holdfast.session.Approval;
import dev.holdfast.session.Resolution;
import dev.holdfast.session.ScheduleStatus;
import dev.holdfast.session.Schedules;
import dev.holdfast.session.SessionId;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import org.jspecify.annotations.Nullable;

/** What the console's buttons do. */
final class Buttons {
  private final LocalAdmin admin;
  private final StoreJobs jobs;

  /** Where each form that was posted lately has led. */
  private final Recent<Hash, FutureTask<String>> pressed = new Recent<>(1000);

  Buttons(LocalAdmin admin, StoreJobs jobs) {
    this.admin = admin;
    this.jobs = jobs;
  }

  /**
   * Acts, and gives the page to go to. The second of a double click gets the answer of the first.
   */
  String press(Action action, Exchange exchange, Form form, String operator) {
    Hash press =
        Hash.of(
            String.join(
                    "\0",
                    operator,
                    Console.target(exchange),
                    exchange.body().utf8String(),
                    // A script that posts no such field may mean each of its posts.
                    form.text("once").isEmpty() ? UUID.randomUUID().toString() : "")
                .getBytes(UTF_8));
    FutureTask<String> first =
        pressed.add(press, new FutureTask<>(() -> act(action, exchange, form, operator)));
    // A task runs once, whoever asks.
    first.run();
    try {
      return first.get();
    } catch (ExecutionException e) {
      pressed.remove(press);
      throw Problem.of(requireNonNull(e.getCause()));
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new Problem(
          Problem.Kind.UNANSWERED, "The node is stopping. The action may still take effect.");
    }
  }

  private String act(Action action, Exchange exchange, Form form, String operator) {
    Schedules schedules = admin.operations().schedules();
    return switch (action) {
      case SETTLE -> settle(form, operator);
      case PAUSE_SCHEDULE -> after(schedules.pause(form.text("schedule"), operator));
      case RESUME_SCHEDULE -> after(schedules.resume(form.text("schedule"), operator));
      case TRIGGER_SCHEDULE -> after(schedules.trigger(form.text("schedule"), operator));
      case VERIFY_STORE, REPAIR_STORE, BACK_UP -> {
        jobs.start(
            action,
            action == Action.BACK_UP ? Exchange.folder(form.text("folder")) : backup(form),
            operator);
        yield "store";
      }
      default -> onSession(action, Console.id(exchange), form, operator);
    };
  }

  private static String after(CompletionStage<ScheduleStatus> change) {
    Futures.join(change);
    return "schedules";
  }

  private String onSession(Action action, SessionId id, Form form, String operator) {
    SessionId shown = id;
    String resent = null;
    switch (action) {
      case RESOLVE -> {
        admin.resolve(id, form.text("call"), resolution(form), operator);
        resent = Outcome.named(form.text("outcome")).sendsAgain() ? form.text("call") : null;
      }
      case APPROVE ->
          admin.answer(
              id,
              form.text("call"),
              new Approval(form.text("answer").equals("yes"), operator, form.text("comment")));
      case CANCEL -> admin.cancel(id, turn(form, "turn"), operator, form.text("reason"));
      case WITHDRAW ->
          Futures.join(admin.operations().withdraw(id, form.text("request"), operator));
      case RESUME -> admin.resume(id, turn(form, "turn"), operator);
      case FORK -> shown = admin.fork(id, turn(form, "keep"), form.text("name").strip(), operator);
      case REPAIR -> admin.repair(id, backup(form), operator);
      case ACCEPT_HEAD -> admin.acceptHead(confirmed(id, form, "accept").streamId(), operator);
      case ERASE -> admin.erase(confirmed(id, form, "erase"), operator);
      default -> throw new AssertionError(action);
    }
    return Urls.with("session", "id", shown, "done", action.path(), "resent", resent);
  }

  /** Only the effects that the page showed, so that one which has come since is not swept along. */
  private String settle(Form form, String operator) {
    List<Admin.Effect> effects =
        form.fields().getAll("effect").stream().map(DoubtPages::effectOf).toList();
    if (effects.isEmpty()) {
      throw new IllegalArgumentException(
          "No effect was ticked, so nothing was done. Go back and tick some.");
    }
    Admin.Settled result = admin.resolveAll(effects, resolution(form), operator);
    return Urls.with(
        "doubts",
        Outcome.named(form.text("outcome")).sendsAgain() ? "resent" : "settled",
        result.settled(),
        "unsettled",
        result.unsettled().size());
  }

  private static long turn(Form form, String field) {
    return Exchange.number("The turn", form.text(field).strip(), 0, Long.MAX_VALUE);
  }

  private static @Nullable String backup(Form form) {
    return form.text("folder").isBlank() ? null : Exchange.folder(form.text("folder"));
  }

  private static SessionId confirmed(SessionId id, Form form, String word) {
    if (!form.text("confirm").strip().equals(word)) {
      throw new IllegalArgumentException(
          "This cannot be undone, so type " + word + " to confirm it. Nothing was done.");
    }
    return id;
  }

  private static Resolution resolution(Form form) {
    return Outcome.named(form.text("outcome"))
        .resolution(() -> result(form.text("result").strip()), () -> form.text("reason"));
  }

  /**
   * JSON is taken as JSON, and plain words as a string. What only begins like JSON is likely a
   * slip.
   */
  private static JsonNode result(String typed) {
    try {
      return typed.isEmpty() ? Views.JSON.nullNode() : Views.JSON.readTree(typed);
    } catch (JsonProcessingException e) {
      if ("{[\"".indexOf(typed.charAt(0)) >= 0) {
        throw new IllegalArgumentException(
            "The result begins like JSON, but is not valid JSON: " + e.getOriginalMessage(), e);
      }
      return TextNode.valueOf(typed);
    }
  }
}
