package dev.holdfast.operator.internal.console;

import com.fasterxml.jackson.core.JsonProcessingException;
import dev.holdfast.operator.admin.LocalAdmin;
import dev.holdfast.operator.admin.Views;
import dev.holdfast.operator.internal.http.Exchange;
import dev.holdfast.operator.internal.http.Urls;
import dev.holdfast.session.Approval;
import dev.holdfast.session.Resolution;
import dev.holdfast.session.SessionId;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What the console's buttons do. */
record Buttons(LocalAdmin admin, StorePage store) {
  /**
   * Each is shown after its action. The URL carries only the key, so a link cannot put words on the
   * page.
   */
  static final Map<String, String> NOTICES =
      Map.of(
          "resolve",
          "The effect is resolved.",
          "approve",
          "Your answer is recorded.",
          "cancel",
          "The turn is cancelled, and ends after its compensations.",
          "resume",
          "The turn is resumed.",
          "fork",
          "This is the new session.",
          "repair",
          "The audit of this session has finished.",
          "accept-head",
          "The session now ends at its last intact record.",
          "erase",
          "The session is erased.");

  /** Acts, and gives the page to go to. */
  String press(Exchange exchange, Form form, String operator) {
    String action = exchange.path().substring(1);
    if (action.equals("store")) {
      store.start(form, operator);
      return "store";
    }
    if (!NOTICES.containsKey(action)) {
      throw Console.noPage();
    }
    SessionId id = Console.id(exchange);
    switch (action) {
      case "resolve" -> admin.resolve(id, form.text("call"), resolution(form), operator);
      case "approve" ->
          admin.answer(
              id,
              form.text("call"),
              new Approval(form.text("answer").equals("yes"), operator, form.text("comment")));
      case "cancel" -> admin.cancel(id, turn(form), operator, form.text("reason"));
      case "resume" -> admin.resume(id, turn(form), operator);
      case "fork" -> id = admin.fork(id, turn(form), form.text("name"), operator);
      case "repair" -> admin.repair(id, backup(form), operator);
      case "accept-head" -> admin.acceptHead(confirmed(id, form, "accept").streamId(), operator);
      default -> admin.erase(confirmed(id, form, "erase"), operator);
    }
    return Urls.with("session", "id", id, "done", action);
  }

  private static long turn(Form form) {
    return Exchange.number("The turn", form.text("turn"), 0, Long.MAX_VALUE);
  }

  static @Nullable String backup(Form form) {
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
    try {
      return switch (form.text("outcome")) {
        case "done" ->
            new Resolution.Happened(
                form.text("result").isBlank() ? null : Views.JSON.readTree(form.text("result")));
        case "failed" -> new Resolution.Failed(form.text("reason"));
        case "not-performed" -> new Resolution.NotPerformed();
        case "retry" -> new Resolution.SendAgain();
        default ->
            throw new IllegalArgumentException(
                "The outcome is done, failed, not-performed or retry");
      };
    } catch (JsonProcessingException e) {
      throw new IllegalArgumentException(
          "The result is JSON, so a string needs its quotes: " + e.getOriginalMessage(), e);
    }
  }
}
