package dev.holdfast.session.internal.wire;

import com.fasterxml.jackson.annotation.JsonSubTypes;
import com.fasterxml.jackson.annotation.JsonTypeInfo;
import dev.holdfast.session.internal.json.Json;
import dev.holdfast.session.internal.record.Entry;
import dev.holdfast.session.internal.record.Result;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What a session is asked to do. Each is safe to deliver more than once. */
@JsonTypeInfo(use = JsonTypeInfo.Id.SIMPLE_NAME, property = "type")
@JsonSubTypes({
  @JsonSubTypes.Type(Command.Ask.class),
  @JsonSubTypes.Type(Command.Read.class),
  @JsonSubTypes.Type(Command.Regions.class),
  @JsonSubTypes.Type(Command.Watch.class),
  @JsonSubTypes.Type(Command.Wake.class),
  @JsonSubTypes.Type(Command.Evict.class),
  @JsonSubTypes.Type(Command.Signal.class),
  @JsonSubTypes.Type(Command.Approve.class),
  @JsonSubTypes.Type(Command.Resolve.class),
  @JsonSubTypes.Type(Command.Cancel.class),
  @JsonSubTypes.Type(Command.Fork.class),
  @JsonSubTypes.Type(Command.Note.class),
  @JsonSubTypes.Type(Command.Resume.class),
  @JsonSubTypes.Type(Command.Unpause.class),
  @JsonSubTypes.Type(Command.Release.class),
  @JsonSubTypes.Type(Command.Abandon.class),
  @JsonSubTypes.Type(Command.Withdraw.class),
  @JsonSubTypes.Type(Command.Report.class)
})
public sealed interface Command {
  /**
   * Whether it is a client's, which may be refused for load. An operator's or a node's own never
   * is.
   */
  static boolean isLoad(Command command) {
    return command instanceof Ask
        || command instanceof Read
        || command instanceof Watch
        || command instanceof Signal;
  }

  /** Is recorded under its id. */
  sealed interface Action extends Command {
    String id();
  }

  /**
   * A request for a turn.
   *
   * @param untilStored the caller waits only until the request is durable
   * @param origin the call of another session to which its outcome is to be reported
   * @param context the caller's values and trace
   */
  record Ask(
      String requestId,
      Json request,
      boolean untilStored,
      Entry.@Nullable Origin origin,
      @Nullable Json context)
      implements Command {}

  /** From a child: the outcome of the request that the call at {@code position} made. */
  record Report(String position, String requestId, Result result) implements Command {}

  /**
   * Takes a request out of the queue or, with {@code orCancel}, cancels the turn that it has begun.
   */
  record Withdraw(String requestId, String operator, boolean orCancel) implements Action {
    @Override
    public String id() {
      return "withdraw:" + requestId;
    }
  }

  record Read() implements Command {}

  record Regions() implements Command {}

  /**
   * For the progress after the one with this id. With null, from now on; with an empty id, the
   * whole turn's.
   */
  record Watch(@Nullable String after) implements Command {}

  /** From the sweeper, which saw the head at {@code sequence}. */
  record Wake(long sequence) implements Command {}

  /** The caller no longer waits for the answer to its request. */
  record Abandon() implements Command {}

  /** From a process that is alive, but has stopped running the session's turn. */
  record Release(long owner) implements Command {}

  /** Drop what is in memory. */
  record Evict() implements Command {}

  record Signal(String id, String name, Json value) implements Action {}

  record Approve(String id, String callId, String operator, Json answer) implements Action {}

  record Resolve(
      String id, String callId, String operator, @Nullable Result result, boolean notPerformed)
      implements Action {}

  /** With no {@code turn}, it means the one that is unfinished when it arrives. */
  record Cancel(String id, @Nullable Long turn, String operator, String reason) implements Action {}

  /** Runs a stuck turn now. */
  record Unpause(String id, long turn, String operator) implements Action {}

  /** Reopens the turn that failed in record {@code end}. */
  record Resume(String id, long end, List<Entry> entries) implements Action {}

  record Note(String id, String operator, String action) implements Action {}

  record Fork(Entry.Forked forked) implements Action {
    @Override
    public String id() {
      return forked.id();
    }
  }
}
