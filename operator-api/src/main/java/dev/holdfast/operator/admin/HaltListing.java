package dev.holdfast.operator.admin;

import dev.holdfast.session.SessionException;
import dev.holdfast.session.SessionId;
import dev.holdfast.session.SessionStatus;
import dev.holdfast.session.archive.Archive;
import dev.holdfast.session.archive.HaltedCall;
import dev.holdfast.session.archive.SessionSummary;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Lists the calls that wait for a person. A session is loaded again only when its head has moved.
 */
final class HaltListing {
  private static final int PAGE = 1000;

  private final Archive archive;
  private final Recent<SessionSummary, List<HaltedCall>> loaded = new Recent<>(5 * PAGE);

  HaltListing(Archive archive) {
    this.archive = archive;
  }

  Admin.Halts page(SessionStatus status, Predicate<HaltedCall> wanted, @Nullable SessionId after) {
    List<HaltedCall> found = new ArrayList<>();
    for (List<SessionSummary> sessions = archive.sessions(status, "", after, PAGE);
        !sessions.isEmpty();
        sessions = archive.sessions(status, "", sessions.getLast().id(), PAGE)) {
      for (SessionSummary session : sessions) {
        List<HaltedCall> calls = callsOf(session).stream().filter(wanted).toList();
        if (found.size() >= PAGE && !calls.isEmpty()) {
          return new Admin.Halts(found, found.getLast().session());
        }
        found.addAll(calls);
      }
    }
    return new Admin.Halts(found, null);
  }

  private List<HaltedCall> callsOf(SessionSummary session) {
    try {
      return loaded
          .get(session)
          .orElseGet(() -> loaded.add(session, archive.session(session.id()).haltedCalls()));
    } catch (SessionException.Quarantined | SessionException.Erased e) {
      // It is listed under that status from now on.
      return List.of();
    }
  }
}
