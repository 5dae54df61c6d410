package dev.holdfast.session.internal.session;

import static java.util.Objects.requireNonNull;

import dev.holdfast.session.Failure;
import dev.holdfast.session.SessionId;
import dev.holdfast.session.internal.fold.ChunkQueue;
import dev.holdfast.session.internal.fold.Messages;
import dev.holdfast.session.internal.fold.SessionState;
import dev.holdfast.session.internal.json.Json;
import dev.holdfast.session.internal.record.Entry;
import dev.holdfast.session.internal.record.Mail;
import dev.holdfast.session.internal.record.Result;
import dev.holdfast.session.internal.wire.Answer;
import dev.holdfast.session.internal.wire.Answer.Refusal;
import dev.holdfast.session.internal.wire.Command;
import dev.holdfast.session.internal.wire.Message;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * * Sends a session's mail until its receivers have stored it, and says what is then to be
 * recorded. Messages of one kind to one session go one at a time, in their order. Sending one again
 * is harmless, so a delivery is recorded at leisure.
 */
final class MailSender {
  private static final Logger LOG = LoggerFactory.getLogger(MailSender.class);
  private static final int MAX_IN_FLIGHT = 256;
  private static final Duration PAUSE = Duration.ofSeconds(1);

  /** What the sender tells itself, by way of the actor. */
  sealed interface Event extends Message {}

  private record Answered(long number, Mail mail, Answer answer) implements Event {}

  private record TryAgain(Route route) implements Event {}

  private record RecordNow() implements Event {}

  /**
   * Each kind has its own, and so has each cancel, since a request that waits for room must hold up
   * nothing that could make room.
   */
  private record Route(String to, Mail.Type type, String cancelled) {
    static Route of(Mail mail) {
      return new Route(mail.to(), mail.type(), mail.type() == Mail.Type.CANCEL ? mail.id() : "");
    }
  }

  private final Host host;
  private final SessionId id;
  private final SessionActor actor;
  private final Map<Route, Queue<Long>> unsent = new HashMap<>(2);
  private final Queue<Route> ready = new ArrayDeque<>(1);
  private final Map<Long, CompletableFuture<Answer>> inFlight = new HashMap<>(2);
  private final Map<Long, Answered> delivered = new LinkedHashMap<>(2);
  private long unseen;
  private boolean recordNow;

  MailSender(Host host, SessionId id, SessionActor actor) {
    this.host = host;
    this.id = id;
    this.actor = actor;
  }

  boolean isIdle() {
    return unsent.isEmpty() && delivered.isEmpty();
  }

  /** Takes up the new mail of a durable state. */
  void look(SessionState state) {
    ChunkQueue.Extent extent = ChunkQueue.MAIL.extent(state);
    for (unseen = Math.max(unseen, extent.first()); unseen < extent.next(); unseen++) {
      ChunkQueue.MAIL
          .at(state, unseen)
          .map(Route::of)
          .ifPresent(route -> {
            if (!unsent.containsKey(route)) {
              unsent.put(route, new ArrayDeque<>(1));
              ready.add(route);
            }
            requireNonNull(unsent.get(route)).add(unseen);
          });
    }
    delivered.keySet().removeIf(number -> !ChunkQueue.MAIL.has(state, number));
    recordNow &= !delivered.isEmpty();
    send(state);
  }

  void receive(Event event, SessionState state) {
    if (event instanceof Answered answered) {
      answered(answered, state);
    } else if (event instanceof TryAgain again) {
      ready.add(again.route);
    } else {
      recordNow = !delivered.isEmpty();
    }
    send(state);
  }

  private void answered(Answered answered, SessionState state) {
    inFlight.remove(answered.number);
    Route route = Route.of(answered.mail);
    if (mayPass(answered.answer)) {
      actor.remind(new TryAgain(route), PAUSE);
      return;
    }
    if (ChunkQueue.MAIL.has(state, answered.number)) {
      if (delivered.isEmpty()) {
        actor.remind(new RecordNow(), host.settings().sweepInterval().dividedBy(2));
      }
      delivered.put(answered.number, answered);
      recordNow |= !(answered.answer instanceof Answer.Done);
      if (wasLost(answered)) {
        LOG.warn(
            "A message of session {} was refused by its receiver. Its timeline says why.",
            Alerts.printable(id.toString()));
      }
    }
    next(route);
  }

  private void send(SessionState state) {
    while (inFlight.size() < MAX_IN_FLIGHT && !ready.isEmpty()) {
      Route route = ready.remove();
      long number = requireNonNull(unsent.get(route)).element();
      if (route.type == Mail.Type.CANCEL
          && ChunkQueue.MAIL
              .numberOf(state, route.cancelled)
              .filter(request -> !delivered.containsKey(request))
              .isPresent()) {
        // It must not come before the request that it cancels.
        actor.remind(new TryAgain(route), PAUSE.dividedBy(10));
        continue;
      }
      ChunkQueue.MAIL
          .at(state, number)
          .ifPresentOrElse(
              mail -> {
                CompletableFuture<Answer> answer =
                    host.peers().send(SessionId.parse(mail.to()), command(mail));
                inFlight.put(number, answer);
                var _ = answer.thenAccept(given -> actor.tell(new Answered(number, mail, given)));
              },
              () -> next(route));
    }
  }

  private void next(Route route) {
    Queue<Long> numbers = requireNonNull(unsent.get(route));
    numbers.remove();
    if (numbers.isEmpty()) {
      unsent.remove(route);
    } else {
      ready.add(route);
    }
  }

  private Command command(Mail mail) {
    return switch (mail.type()) {
      case REQUEST ->
          new Command.Ask(
              mail.id(),
              valueOf(mail),
              true,
              mail.name() == null ? null : new Entry.Origin(id.toString(), mail.name()),
              mail.context());
      case SIGNAL -> new Command.Signal(mail.id(), requireNonNull(mail.name()), valueOf(mail));
      case CANCEL -> new Command.Withdraw(mail.id(), "session " + id, true);
      case REPORT ->
          new Command.Report(requireNonNull(mail.name()), mail.id(), requireNonNull(mail.result()));
    };
  }

  private static Json valueOf(Mail mail) {
    return requireNonNull(requireNonNull(mail.result()).value());
  }

  /** The entries that tell of deliveries, once it is time for them. */
  List<Entry> unrecorded(SessionState state) {
    if (!recordNow) {
      return List.of();
    }
    List<Entry> entries =
        new ArrayList<>(List.of(new Entry.Delivered(List.copyOf(delivered.keySet()))));
    Set<String> completed = new HashSet<>();
    for (Answered each : delivered.values()) {
      Mail mail = each.mail;
      if (wasLost(each)) {
        entries.add(
            new Entry.Noted(
                "refused:" + each.number,
                mail.to(),
                "a message was refused (" + ((Refusal) each.answer).message() + ")"));
      } else if (!(each.answer instanceof Answer.Done)
          && mail.type() != Mail.Type.REPORT
          && mail.name() != null
          && Actions.awaitsReport(state, mail.name(), mail.id())
          && completed.add(mail.name())) {
        entries.add(new Entry.Completed(mail.name(), resultOf(each.answer)));
      }
    }
    return List.copyOf(entries);
  }

  /** A child that had the outcome already, or that can never have one, says so in its answer. */
  private static Result resultOf(Answer answer) {
    if (answer instanceof Refusal refusal) {
      return refusal.kind() == Refusal.Kind.TURN_FAILED
          ? Messages.resultOf(Result.failed(requireNonNull(refusal.failure())), refusal.notUndone())
          : Result.failed(
              new Failure(refusal.toException().getClass().getName(), refusal.message()));
    }
    return Result.of(((Answer.Replied) answer).value());
  }

  /** Whether it was refused for good, with no call waiting to hear of that. */
  private static boolean wasLost(Answered answered) {
    Mail mail = answered.mail;
    return answered.answer instanceof Refusal
        && (mail.type() == Mail.Type.SIGNAL
            || (mail.type() == Mail.Type.REQUEST && mail.name() == null));
  }

  private static boolean mayPass(Answer answer) {
    return answer instanceof Answer.Retry
        || (answer instanceof Refusal refusal
            && switch (refusal.kind()) {
              case PARKED, DIVERGED, STUCK, QUARANTINED, OVERLOADED -> true;
              case TURN_FAILED, ERASED, NOT_FOUND, REFUSED -> false;
            });
  }

  void close() {
    inFlight.values().forEach(answer -> answer.cancel(false));
  }
}
