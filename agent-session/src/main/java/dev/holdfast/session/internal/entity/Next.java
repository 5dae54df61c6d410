package dev.holdfast.session.internal.entity;

import dev.holdfast.session.internal.fold.SessionState;
import dev.holdfast.session.internal.record.Entry;
import java.util.List;
import java.util.function.Consumer;

/** What a session's actor does after a message. */
sealed interface Next {
  Next WAIT = new Wait();
  Next STOP = new Stop();

  record Wait() implements Next {}

  record Stop() implements Next {}

  /** No other message is handled until the record is durable. */
  record Commit(List<Entry> entries, Consumer<SessionState> whenDurable) implements Next {}
}
