package dev.holdfast.session.internal.session;

import static java.util.Objects.requireNonNull;

import dev.holdfast.session.internal.fold.OpenTurn;
import dev.holdfast.session.internal.fold.Runs;
import dev.holdfast.session.internal.fold.SessionState;
import dev.holdfast.session.internal.fold.Settlement;
import dev.holdfast.session.internal.record.Entry;
import dev.holdfast.session.internal.turn.Cancellation;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** What to do about an unfinished turn that this actor is not running. */
sealed interface Plan {
  /** Nothing can be done now. */
  record Rest() implements Plan {}

  /** Another process has the turn, and keeps it for as long as it lives. */
  record CheckOwner(long owner) implements Plan {}

  /** Commit these, then plan again. */
  record Commit(List<Entry> entries) implements Plan {}

  /** Run its code, which writes {@code claim} first if there is one. */
  record Run(Entry.@Nullable Claimed claim) implements Plan {}

  /**
   * The plan for process {@code self}.
   *
   * @param mayRun whether it has the agent's code, and no reason to think that this diverges
   * @param inLine whether the call at a position stands in the line of a limit
   */
  static Plan of(
      SessionState state, long self, boolean mayRun, Predicate<String> inLine, long now) {
    OpenTurn open = requireNonNull(state.open());
    Runs runs = open.runs();
    Long owner = runs.owner();
    if (owner != null && owner != self) {
      return new CheckOwner(owner);
    }
    if (runs.isStuck() && open.cancelled() != null) {
      return new Commit(List.of(Cancellation.withoutCode(state, "it was stuck")));
    }
    if (runs.isStuck() && now < requireNonNull(runs.retryAt())) {
      return new Rest();
    }
    List<Entry> entries = new ArrayList<>(Settlement.due(state, now));
    boolean run =
        mayRun
            && (!open.suspended()
                || !entries.isEmpty()
                || Settlement.retryIsDue(open, now)
                || !open.held().stream().map(Entry.Held::position).allMatch(inLine));
    if (run && owner == null && !runs.diverged()) {
      // Durable before the code runs, so that a run which kills its process is counted.
      entries.add(new Entry.Claimed(self));
    }
    return !entries.isEmpty()
        ? new Commit(entries)
        : run ? new Run(owner == null ? new Entry.Claimed(self) : null) : new Rest();
  }
}
