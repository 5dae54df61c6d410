package dev.holdfast.faults.cluster.node;

import static java.util.Objects.requireNonNull;

import com.typesafe.config.Config;
import com.typesafe.config.ConfigFactory;
import dev.holdfast.faults.cluster.history.Redelivery;
import dev.holdfast.guard.receipt.Receipt;
import dev.holdfast.persistence.IntegrityEvent;
import dev.holdfast.persistence.StoreSetup;
import dev.holdfast.session.EmbeddedHoldfast;
import dev.holdfast.session.Resolution;
import dev.holdfast.session.Session;
import dev.holdfast.session.Sessions;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletionStage;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import org.apache.pekko.actor.typed.ActorRef;
import org.apache.pekko.actor.typed.Props;
import org.apache.pekko.actor.typed.javadsl.Adapter;
import org.apache.pekko.actor.typed.javadsl.Behaviors;
import org.apache.pekko.cluster.Cluster;
import org.apache.pekko.cluster.ClusterEvent;
import org.apache.pekko.cluster.Member;
import org.slf4j.LoggerFactory;

/**
 * A production node that hosts the {@link ScenarioAgent} and takes orders on its standard input. It
 * ends when that does.
 */
@SuppressWarnings(
    "serial") // Pekko's function types are Serializable, but these lambdas stay local.
public final class NodeMain {
  private final Pipe pipe;
  private final Holds holds;
  private final ScenarioAgent agent;
  private final EmbeddedHoldfast node;
  private final Sessions<Redelivery, Long> sessions;
  private final Cluster cluster;

  private NodeMain(Pipe pipe, Config config, UnaryOperator<String> rewrite) {
    this.pipe = pipe;
    holds = new Holds(pipe);
    agent = new ScenarioAgent(pipe, holds);
    node =
        config.getBoolean("scenario.tapped")
            ? EmbeddedHoldfast.start(
                config,
                StoreSetup.dataSource(
                    new TappedPool(config.getString("holdfast.store.url"), holds, rewrite)))
            : EmbeddedHoldfast.start(config);
    sessions = node.holdfast().register(ScenarioAgent.NAME, Redelivery.class, Long.class, agent);
    cluster = Cluster.get(node.system());
  }

  public static void main(String[] arguments) {
    serve(UnaryOperator.identity());
  }

  /**
   * Runs a node whose SQL passes through {@code rewrite}, which is how a test takes a protection
   * away.
   */
  public static void serve(UnaryOperator<String> rewrite) {
    Pipe pipe = new Pipe(System.in, new FileOutputStream(FileDescriptor.out));
    System.setOut(System.err);
    try {
      Order.Start start = (Order.Start) requireNonNull(pipe.receive(Order.class));
      NodeMain main = new NodeMain(pipe, ConfigFactory.parseString(start.config()), rewrite);
      main.reportEvents();
      main.node.system().getWhenTerminated().thenRun(() -> Runtime.getRuntime().halt(0));
      for (Order order = pipe.receive(Order.class);
          order != null;
          order = pipe.receive(Order.class)) {
        main.obey(order);
      }
    } catch (RuntimeException e) {
      LoggerFactory.getLogger(NodeMain.class).error("The node failed", e);
    } finally {
      Runtime.getRuntime().halt(1);
    }
  }

  /** This thread's stack as {@code Class.method}, innermost first, each followed by a space. */
  public static String callers() {
    return StackWalker.getInstance()
        .walk(frames ->
            frames
                .map(frame ->
                    frame.getClassName().substring(frame.getClassName().lastIndexOf('.') + 1)
                        + "."
                        + frame.getMethodName()
                        + " ")
                .collect(Collectors.joining()));
  }

  private void reportEvents() {
    ActorRef<Object> listener =
        node.system()
            .systemActorOf(
                Behaviors.receiveMessage(event -> {
                  switch (event) {
                    case ClusterEvent.MemberEvent change ->
                        pipe.send(
                            new Report.Member(
                                port(change.member()), change.member().status().toString()));
                    case ClusterEvent.ReachabilityEvent change ->
                        pipe.send(
                            new Report.Member(
                                port(change.member()),
                                event instanceof ClusterEvent.UnreachableMember
                                    ? "Unreachable"
                                    : "Reachable"));
                    case IntegrityEvent.ReceiptIssued issued -> {
                      Receipt receipt = issued.receipt();
                      pipe.send(
                          new Report.Integrity(
                              receipt.outcome()
                                  + " "
                                  + receipt.owner()
                                  + ", "
                                  + receipt.summary()
                                  + " ("
                                  + receipt.source()
                                  + ")"));
                    }
                    default -> pipe.send(new Report.Integrity(event.toString()));
                  }
                  return Behaviors.same();
                }),
                "scenario-listener",
                Props.empty());
    node.system()
        .classicSystem()
        .eventStream()
        .subscribe(Adapter.toClassic(listener), IntegrityEvent.class);
    cluster.subscribe(
        Adapter.toClassic(listener),
        ClusterEvent.initialStateAsEvents(),
        ClusterEvent.MemberEvent.class,
        ClusterEvent.ReachabilityEvent.class);
  }

  private void obey(Order order) {
    if (order instanceof Order.Ask ask) {
      Session<Redelivery, Long> session = sessions.get(ask.session());
      reply(
          ask.id(),
          ask.submit()
              ? session
                  .submit(ask.requestId(), ask.policy())
                  .thenApply(begun -> Report.Reply.of(ask.id(), 0))
              : session
                  .ask(ask.requestId(), ask.policy())
                  .thenApply(turn -> Report.Reply.of(ask.id(), turn)));
    } else if (order instanceof Order.Read read) {
      reply(
          read.id(),
          sessions
              .get(read.session())
              .state()
              .thenApply(state ->
                  new Report.Reply(
                      read.id(),
                      0,
                      List.copyOf(state.list(ScenarioAgent.BEGUN, String.class)),
                      List.copyOf(state.list(ScenarioAgent.ENDED, String.class)),
                      null)));
    } else if (order instanceof Order.Resolve resolve) {
      reply(
          resolve.id(),
          node.holdfast()
              .operations()
              .resolve(
                  ScenarioAgent.id(resolve.session()),
                  resolve.callId(),
                  new Resolution.SendAgain(),
                  "scenario")
              .thenApply(done -> Report.Reply.of(resolve.id(), 0)));
    } else if (order instanceof Order.Ticket ticket) {
      agent.answered(ticket);
    } else if (order instanceof Order.Arm arm) {
      holds.arm(arm.moment());
    } else if (order instanceof Order.Release release) {
      holds.release(release.moment());
    } else if (order instanceof Order.Down down) {
      for (Member member : cluster.state().getMembers()) {
        if (port(member) == down.port()) {
          cluster.down(member.address());
        }
      }
    }
  }

  private void reply(long id, CompletionStage<Report.Reply> outcome) {
    outcome.whenComplete((reply, failure) ->
        pipe.send(
            failure == null
                ? reply
                : Report.Reply.failed(
                    id,
                    Objects.requireNonNullElse(failure.getCause(), failure)
                        .getClass()
                        .getSimpleName())));
  }

  private static int port(Member member) {
    return member.address().getPort().orElseThrow();
  }
}
