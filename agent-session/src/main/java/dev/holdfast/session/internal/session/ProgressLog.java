package dev.holdfast.session.internal.session;

import dev.holdfast.session.Progress;
import dev.holdfast.session.internal.record.Entry;
import dev.holdfast.session.internal.wire.Answer;
import dev.holdfast.session.internal.wire.Request.Caller;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashSet;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/**
 * * The progress of a session's current turn, and those who watch it. An id is the log's random
 * name and a number, so a watcher can say where it left off, and a log can tell an id that is not
 * its own. Safe from any thread.
 */
final class ProgressLog {
  private static final int MAX_ITEMS = 50_000;
  private static final long MAX_BYTES = 8 << 20;
  private static final int ITEM_BYTES = 64;

  private record Item(Progress.Kind kind, String text, String call) {
    long bytes() {
      return ITEM_BYTES + 2L * text.length();
    }
  }

  private final BiConsumer<Caller, Answer> answers;
  private final long name = ThreadLocalRandom.current().nextLong() >>> 1;
  private final Set<Caller> watchers = new LinkedHashSet<>(0);
  private final Set<String> callsWithText = new HashSet<>(0);
  private Deque<Item> items = new ArrayDeque<>(0);
  private long turn;
  private String requestId = "";

  /** The number of the newest item. */
  private long last;

  private long beforeTurn;
  private long bytes;
  private boolean watched;

  ProgressLog(BiConsumer<Caller, Answer> answers) {
    this.answers = answers;
  }

  synchronized void add(Entry.TurnStarted started, Progress.Kind kind, String text, String call) {
    if (started.turn() != turn) {
      clear();
      turn = started.turn();
      requestId = started.requestId();
    }
    if (kind == Progress.Kind.TEXT) {
      callsWithText.add(call);
    } else if ((kind == Progress.Kind.CALL_STARTED || kind == Progress.Kind.DISCARD)
        && callsWithText.remove(call)) {
      append(new Item(Progress.Kind.DISCARD, text, call));
    }
    if (kind != Progress.Kind.DISCARD) {
      append(new Item(kind, text, call));
    }
    if (kind == Progress.Kind.TURN_ENDED && !watched) {
      clear();
    }
  }

  private void append(Item item) {
    items.add(item);
    last++;
    bytes += item.bytes();
    while (items.size() > MAX_ITEMS || bytes > MAX_BYTES) {
      bytes -= items.remove().bytes();
    }
    for (Caller watcher : watchers) {
      answers.accept(
          watcher, new Answer.Progressed(id(last - 1), false, List.of(progress(item, last))));
    }
  }

  private void clear() {
    items = new ArrayDeque<>(0);
    callsWithText.clear();
    bytes = 0;
    beforeTurn = last;
  }

  /**
   * Sends what follows {@code after}, and all that comes from now on. A watcher repeats this, which
   * mends any loss on the way.
   */
  synchronized void watch(Caller watcher, @Nullable String after) {
    watchers.add(watcher);
    watched = true;
    long before = last - items.size();
    long seen = after == null ? last : after.isEmpty() ? beforeTurn : numberIn(after);
    List<Progress> missed = new ArrayList<>();
    if (seen < before || seen > last) {
      missed.add(progress(new Item(Progress.Kind.DISCARD, "", ""), before));
      seen = before;
    }
    Iterator<Item> newestFirst = items.descendingIterator();
    Deque<Progress> tail = new ArrayDeque<>();
    for (long number = last; number > seen; number--) {
      tail.push(progress(newestFirst.next(), number));
    }
    missed.addAll(tail);
    if (after == null || after.isEmpty()) {
      answers.accept(watcher, new Answer.Progressed(id(seen), true, missed));
    } else if (!missed.isEmpty()) {
      answers.accept(watcher, new Answer.Progressed(after, false, missed));
    }
  }

  synchronized int watcherCount() {
    return watchers.size();
  }

  synchronized void forget(Caller watcher) {
    watchers.remove(watcher);
  }

  /** Forgets all watchers. Gives the size of what one might come back for. */
  synchronized long leave() {
    watchers.clear();
    return watched || !callsWithText.isEmpty() ? ITEM_BYTES * 8 + bytes : 0;
  }

  private Progress progress(Item item, long number) {
    return new Progress(turn, requestId, item.kind, item.text, item.call, id(number));
  }

  private String id(long number) {
    return Long.toString(name, Character.MAX_RADIX) + "-" + number;
  }

  /** Negative for the id of another log. */
  private long numberIn(String id) {
    String prefix = Long.toString(name, Character.MAX_RADIX) + "-";
    return id.matches(prefix + "\\d{1,18}") ? Long.parseLong(id.substring(prefix.length())) : -1;
  }
}
