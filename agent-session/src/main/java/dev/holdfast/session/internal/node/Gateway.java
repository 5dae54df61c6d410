package dev.holdfast.session.internal.node;

import dev.holdfast.guard.memory.BitFlipException;
import dev.holdfast.session.Progress;
import dev.holdfast.session.SessionException;
import dev.holdfast.session.SessionId;
import dev.holdfast.session.internal.session.Peers;
import dev.holdfast.session.internal.session.SessionSettings;
import dev.holdfast.session.internal.wire.Answer;
import dev.holdfast.session.internal.wire.Command;
import dev.holdfast.session.internal.wire.Fragment;
import dev.holdfast.session.internal.wire.Message;
import dev.holdfast.session.internal.wire.Reassembly;
import dev.holdfast.session.internal.wire.Request;
import dev.holdfast.session.internal.wire.Response;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.Flow;
import java.util.concurrent.SubmissionPublisher;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.apache.pekko.actor.typed.ActorRef;
import org.apache.pekko.actor.typed.ActorSystem;
import org.apache.pekko.actor.typed.Behavior;
import org.apache.pekko.actor.typed.PostStop;
import org.apache.pekko.actor.typed.Props;
import org.apache.pekko.actor.typed.javadsl.Behaviors;
import org.apache.pekko.cluster.sharding.typed.ShardingEnvelope;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/** Carries this node's calls to their sessions, and keeps sending each until it is answered. */
@SuppressWarnings(
    "serial") // Pekko's function types are Serializable, but these lambdas stay local.
public final class Gateway implements Peers {
  private static final Duration TICK = Duration.ofMillis(50);
  private static final long RESEND_NANOS = TimeUnit.SECONDS.toNanos(2);
  private static final long LARGE_RESEND_NANOS = TimeUnit.SECONDS.toNanos(8);
  private static final long FIRST_RETRY_NANOS = TimeUnit.MILLISECONDS.toNanos(20);
  private static final int WATCH_BUFFER = 65_536;

  private record Tick() implements Message {}

  private static final class Pending {
    final SessionId session;
    volatile Request request;
    final Duration timeout;
    final Consumer<Answer> onAnswer;
    final long started = System.nanoTime();
    volatile long resendAt = started + RESEND_NANOS;
    int retries;
    String lastCause = "";

    Pending(SessionId session, Request request, Duration timeout, Consumer<Answer> onAnswer) {
      this.session = session;
      this.request = request;
      this.timeout = timeout;
      this.onAnswer = onAnswer;
    }
  }

  private final ActorRef<ShardingEnvelope<Message>> region;
  private final boolean alone;
  private final SessionSettings settings;
  private final Executor callers;
  private final ActorRef<Message> self;
  private final Map<Long, Pending> pending = new ConcurrentHashMap<>();
  private final Map<Long, SubmissionPublisher<Progress>> watches = new ConcurrentHashMap<>();
  private final AtomicLong ids = new AtomicLong();
  private final Reassembly reassembly = new Reassembly();
  private volatile boolean stopped;

  /** Callers' code runs on {@code callers}, where it may block. */
  Gateway(
      ActorSystem<?> system,
      ActorRef<ShardingEnvelope<Message>> region,
      boolean alone,
      SessionSettings settings,
      Executor callers) {
    this.region = region;
    this.alone = alone;
    this.settings = settings;
    this.callers = callers;
    this.self = system.systemActorOf(behavior(), "holdfast-gateway", Props.empty());
  }

  public <T> CompletionStage<T> send(
      SessionId session, Supplier<Command> command, Function<Answer, T> read) {
    CompletableFuture<T> result = new CompletableFuture<>();
    try {
      Command made = command.get();
      if (Command.isLoad(made) && pending.size() >= settings.maxWaitingRequests()) {
        throw new SessionException.Overloaded(
            "This node has "
                + pending.size()
                + " requests waiting, the most that holdfast.sessions.max-waiting-requests allows");
      }
      long id =
          start(
              session,
              made,
              settings.askTimeout(),
              answer ->
                  complete(
                      result,
                      () -> {
                        failureIn(answer)
                            .ifPresent(failure -> {
                              throw failure;
                            });
                        return read.apply(answer);
                      }));
      // The caller may cancel the result, or give it a timeout.
      var _ = result.whenComplete((value, failure) -> abandon(id));
    } catch (RuntimeException e) {
      result.completeExceptionally(e);
    }
    return result;
  }

  /** For a command whose answer says only that it is done. */
  public CompletionStage<Void> tell(SessionId session, Supplier<Command> command) {
    CompletableFuture<Answer> answered =
        send(session, command, answer -> answer).toCompletableFuture();
    CompletableFuture<Void> done = answered.thenAccept(answer -> {});
    var _ = done.whenComplete((none, failure) -> answered.cancel(false));
    return done;
  }

  @Override
  public CompletableFuture<Answer> send(SessionId to, Command command) {
    CompletableFuture<Answer> result = new CompletableFuture<>();
    long id = start(to, command, settings.askTimeout(), result::complete);
    var _ = result.whenComplete((answer, cancelled) -> abandon(id));
    return result;
  }

  private void abandon(long id) {
    Pending call = pending.remove(id);
    if (call != null && !stopped) {
      transmit(call.session, new Request(call.request.caller(), new Command.Abandon()));
    }
  }

  /**
   * Sends nothing more, but still takes answers. A region that is stopping waits until it has
   * passed on all that it was sent, which it never can if no other node is staying.
   */
  void drain() {
    stopped = true;
  }

  /** Runs blocking work on a thread that nobody interrupts. */
  public <T> CompletionStage<T> offThread(Supplier<T> work) {
    CompletableFuture<T> result = new CompletableFuture<>();
    complete(result, work);
    return result;
  }

  /**
   * Completes with true when the session has taken the command, and with false when it has refused
   * it or {@code timeout} has passed.
   */
  CompletableFuture<Boolean> offer(SessionId session, Command command, Duration timeout) {
    CompletableFuture<Boolean> done = new CompletableFuture<>();
    start(
        session,
        command,
        timeout,
        answer ->
            done.complete(!(answer instanceof Answer.Refusal || answer instanceof Answer.Retry)));
    return done;
  }

  /** A retry is passed on only when the gateway has given up. */
  private static Optional<SessionException> failureIn(Answer answer) {
    return answer instanceof Answer.Refusal refusal
        ? Optional.of(refusal.toException())
        : answer instanceof Answer.Retry retry
            ? Optional.of(new SessionException.Unanswered(retry.cause()))
            : Optional.empty();
  }

  /** See {@link Command.Watch}. */
  public void watch(
      SessionId session, @Nullable String after, Flow.Subscriber<? super Progress> subscriber) {
    SubmissionPublisher<Progress> publisher = new SubmissionPublisher<>(callers, WATCH_BUFFER);
    publisher.subscribe(subscriber);
    long id =
        start(
            session,
            new Command.Watch(after),
            Duration.ofDays(36_500),
            answer ->
                failureIn(answer)
                    .ifPresentOrElse(
                        publisher::closeExceptionally,
                        () ->
                            ((Answer.Progressed) answer)
                                .progress()
                                .forEach(progress -> publish(publisher, progress))));
    watches.put(id, publisher);
  }

  private static void publish(SubmissionPublisher<Progress> publisher, Progress progress) {
    if (!publisher.isClosed()) {
      publisher.offer(
          progress,
          (slow, dropped) -> {
            publisher.closeExceptionally(
                new SessionException.Overloaded(
                    "The subscriber is " + WATCH_BUFFER + " items behind"));
            return false;
          });
    }
  }

  /**
   * Progress that does not follow the last is dropped. The next sending of the watch brings what is
   * missing.
   */
  private static void progressed(Pending call, Answer.Progressed answer) {
    String after = ((Command.Watch) call.request.command()).after();
    if ((after == null || after.isEmpty()) ? answer.first() : after.equals(answer.after())) {
      List<Progress> progress = answer.progress();
      call.request =
          new Request(
              call.request.caller(),
              new Command.Watch(progress.isEmpty() ? answer.after() : progress.getLast().id()));
      call.onAnswer.accept(answer);
    }
  }

  private <T> void complete(CompletableFuture<T> result, Supplier<T> work) {
    callers.execute(() -> {
      try {
        result.complete(work.get());
      } catch (RuntimeException | Error e) {
        result.completeExceptionally(e);
      }
    });
  }

  private long start(
      SessionId session, Command command, Duration timeout, Consumer<Answer> onAnswer) {
    long id = ids.incrementAndGet();
    Pending call =
        new Pending(session, new Request(new Request.Caller(self, id), command), timeout, onAnswer);
    pending.put(id, call);
    if (stopped) {
      giveUp(call, "this node is stopping");
    } else {
      transmit(call);
    }
    return id;
  }

  private void transmit(Pending call) {
    call.resendAt = System.nanoTime() + RESEND_NANOS;
    if (transmit(call.session, call.request) > 1) {
      call.resendAt = System.nanoTime() + LARGE_RESEND_NANOS;
    }
  }

  /** Gives the number of messages that it took. */
  private int transmit(SessionId session, Request request) {
    // In a cluster the session may be anywhere, so the command always travels as fragments.
    List<? extends Message> messages =
        alone ? List.of(request) : Fragment.split(request.caller(), request.command());
    messages.forEach(message -> region.tell(new ShardingEnvelope<>(session.toString(), message)));
    return messages.size();
  }

  private Behavior<Message> behavior() {
    return Behaviors.withTimers(timers -> {
      timers.startTimerWithFixedDelay(new Tick(), TICK);
      return Behaviors.receive(Message.class)
          .onAnyMessage(this::receive)
          .onSignal(
              PostStop.class,
              signal -> {
                stopped = true;
                pending.values().forEach(call -> giveUp(call, "this node has stopped"));
                return Behaviors.same();
              })
          .build();
    });
  }

  private Behavior<Message> receive(Message message) {
    try {
      if (message instanceof Response response) {
        answered(response);
      } else if (message instanceof Fragment fragment) {
        reassembly.response(fragment).ifPresent(this::answered);
      } else {
        tick();
      }
    } catch (RuntimeException e) {
      LoggerFactory.getLogger(Gateway.class)
          .warn("An answer was dropped, and will be asked for again: {}", e.getClass().getName());
    }
    return Behaviors.same();
  }

  private void answered(Response response) {
    Pending call = pending.get(response.id());
    if (call == null) {
      return;
    }
    if (response.answer() instanceof Answer.Retry retry) {
      call.lastCause = retry.cause();
      call.resendAt =
          System.nanoTime()
              + Math.min(RESEND_NANOS, FIRST_RETRY_NANOS << Math.min(call.retries++, 10));
    } else if (response.answer() instanceof Answer.Progressed progressed) {
      progressed(call, progressed);
    } else {
      finish(call, response.answer());
    }
  }

  private void tick() {
    watches
        .entrySet()
        .removeIf(watch ->
            !watch.getValue().hasSubscribers()
                && (pending.remove(watch.getKey()) != null || watch.getValue().isClosed()));
    long now = System.nanoTime();
    for (Pending call : pending.values()) {
      if (now - call.started > TimeUnit.NANOSECONDS.convert(call.timeout)) {
        giveUp(
            call,
            "no answer within "
                + call.timeout.toMillis()
                + " ms"
                + (call.lastCause.isEmpty() ? "" : " (" + call.lastCause + ")"));
      } else if (!stopped && now - call.resendAt >= 0) {
        resend(call);
      }
    }
  }

  private void resend(Pending call) {
    try {
      if (alone && call.retries > 0) {
        // The session shares these very bytes, and would stop on their flip each time. Encoding
        // verifies them.
        var _ = Fragment.split(call.request.caller(), call.request.command());
      }
      transmit(call);
    } catch (BitFlipException e) {
      giveUp(call, "the request was damaged in this node's memory");
    }
  }

  private void giveUp(Pending call, String why) {
    finish(
        call,
        new Answer.Retry(
            "Session " + call.session + ": " + why + ". Ask again with the same request id."));
  }

  private void finish(Pending call, Answer answer) {
    if (pending.remove(call.request.caller().id()) != null) {
      call.onAnswer.accept(answer);
    }
  }
}
