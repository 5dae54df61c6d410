package dev.holdfast.persistence;

import dev.holdfast.persistence.testing.TestNode;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.pekko.actor.typed.ActorRef;
import org.apache.pekko.actor.typed.javadsl.Adapter;
import org.apache.pekko.persistence.typed.PersistenceId;
import org.apache.pekko.persistence.typed.javadsl.CommandHandler;
import org.apache.pekko.persistence.typed.javadsl.EventHandler;
import org.apache.pekko.persistence.typed.javadsl.EventSourcedBehavior;
import org.apache.pekko.persistence.typed.javadsl.RetentionCriteria;

/** An ordinary event-sourced actor, whose state is its events joined. It tags each one "note". */
@SuppressWarnings(
    "serial") // Pekko's function types are Serializable, but these lambdas stay local.
final class Notebook extends EventSourcedBehavior<Notebook.Add, String, String> {
  record Add(List<String> notes, CompletableFuture<String> state) {}

  /** A running notebook. */
  record Handle(ActorRef<Add> actor) {
    /** The state once {@code notes} are stored. With none, the state that was recovered. */
    CompletableFuture<String> add(String... notes) {
      Add add = new Add(List.of(notes), new CompletableFuture<>());
      actor.tell(add);
      return add.state.orTimeout(1, TimeUnit.MINUTES);
    }

    /** Adds "1;" to "count;", each once the last is stored. */
    CompletableFuture<String> countTo(int count) {
      return count == 0 ? add() : countTo(count - 1).thenCompose(state -> add(count + ";"));
    }
  }

  private final RetentionCriteria retention;

  private Notebook(String id, RetentionCriteria retention) {
    super(PersistenceId.ofUniqueId(id));
    this.retention = retention;
  }

  static Handle open(TestNode node, String id) {
    return open(node, id, RetentionCriteria.disabled());
  }

  static Handle open(TestNode node, String id, RetentionCriteria retention) {
    return new Handle(Adapter.spawnAnonymous(node.system(), new Notebook(id, retention)));
  }

  /** The state after {@link Handle#countTo}. */
  static String counted(int count) {
    return IntStream.rangeClosed(1, count).mapToObj(n -> n + ";").collect(Collectors.joining());
  }

  @Override
  public String emptyState() {
    return "";
  }

  @Override
  public CommandHandler<Add, String, String> commandHandler() {
    return (state, add) ->
        Effect().persist(add.notes).thenRun((String next) -> add.state.complete(next));
  }

  @Override
  public EventHandler<String, String> eventHandler() {
    return String::concat;
  }

  @Override
  public Set<String> tagsFor(String event) {
    return Set.of("note");
  }

  @Override
  public RetentionCriteria retentionCriteria() {
    return retention;
  }
}
