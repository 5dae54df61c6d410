package dev.holdfast.session.internal.session;

import dev.holdfast.session.SessionId;
import dev.holdfast.session.internal.wire.Answer;
import dev.holdfast.session.internal.wire.Command;
import java.util.concurrent.CompletableFuture;

/** How a session reaches others. */
public interface Peers {
  /**
   * Sends until there is an answer, which may be a retry. Cancelling the result stops the sending.
   */
  CompletableFuture<Answer> send(SessionId to, Command command);
}
