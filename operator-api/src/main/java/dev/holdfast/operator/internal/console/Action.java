package dev.holdfast.operator.internal.console;

import dev.holdfast.operator.Role;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Stream;

/** What a form can ask for, and the role that it needs. */
enum Action {
  APPROVE(Role.APPROVE, "Answer the request"),
  RESOLVE(Role.OPERATE, "Settle the effect"),
  SETTLE(Role.OPERATE, "Settle the effects"),
  CANCEL(Role.OPERATE, "Cancel the turn"),
  WITHDRAW(Role.OPERATE, "Withdraw the request"),
  RESUME(Role.OPERATE, "Resume the turn"),
  FORK(Role.OPERATE, "Fork"),
  REPAIR(Role.OPERATE, "Repair"),
  PAUSE_SCHEDULE(Role.OPERATE, "Pause"),
  RESUME_SCHEDULE(Role.OPERATE, "Resume"),
  TRIGGER_SCHEDULE(Role.OPERATE, "Run now"),
  VERIFY_STORE(Role.OPERATE, "Verify"),
  REPAIR_STORE(Role.OPERATE, "Repair"),
  BACK_UP(Role.ADMINISTER, "Back up"),
  ACCEPT_HEAD(Role.ADMINISTER, "Accept the loss"),
  ERASE(Role.ADMINISTER, "Erase");

  final Role role;
  final String caption;

  Action(Role role, String caption) {
    this.role = role;
    this.caption = caption;
  }

  /** Where its form posts to. */
  String path() {
    return name().toLowerCase(Locale.ROOT).replace('_', '-');
  }

  static Optional<Action> at(String path) {
    return Stream.of(values()).filter(action -> action.path().equals(path)).findFirst();
  }
}
