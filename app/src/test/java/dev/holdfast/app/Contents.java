package dev.holdfast.app;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.persistence.DamagedStreamException;
import dev.holdfast.persistence.Store;
import dev.holdfast.persistence.StoreSetupException;
import dev.holdfast.persistence.StreamInfo;
import dev.holdfast.persistence.spi.SessionStore;
import dev.holdfast.session.SessionException;
import dev.holdfast.session.SessionId;
import dev.holdfast.session.archive.Archive;
import java.time.Instant;
import java.util.Collection;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.zip.CRC32C;

/** What a reader gets from a store: each stream's records and state, and the lists that find it. */
record Contents(Map<String, String> streams, Set<String> halted, Set<String> listed) {
  static Contents of(Store store, Collection<String> ids) {
    Map<String, String> streams = new TreeMap<>();
    Set<String> halted = new TreeSet<>();
    for (String id : ids) {
      try {
        CRC32C digest = new CRC32C();
        store.readEvents(id, 1, Long.MAX_VALUE, event -> digest.update(event.hash().bytes()));
        long state = SessionId.ofStream(id).map(session -> stateOf(store, session)).orElse(0);
        streams.put(
            id, digest.getValue() + " " + state + " " + store.stream(id).map(StreamInfo::status));
      } catch (DamagedStreamException | SessionException.Quarantined e) {
        halted.add(id);
      }
    }
    Set<String> listed = new TreeSet<>();
    Map.of(
            "all",
            store.streams("", 10_000),
            "idle",
            store.streamsWithStatus("idle", "", 10_000),
            "due",
            SessionStore.of(store).streamsDue(Instant.ofEpochMilli(Long.MAX_VALUE), null, 10_000))
        .forEach((list, found) -> found.forEach(stream -> listed.add(list + " " + stream.id())));
    return new Contents(streams, halted, listed);
  }

  /** Without its key, an encrypted store shows only the hashes of its records. */
  private static int stateOf(Store store, SessionId session) {
    try {
      return new Archive(store).stateAt(session, Long.MAX_VALUE).state().digest().hashCode();
    } catch (StoreSetupException e) {
      assertThat(e).hasMessageContaining("is encrypted");
      return 0;
    }
  }

  /** Whether it gives anything that {@code original} did not. */
  boolean contradicts(Contents original) {
    return !original.streams.entrySet().containsAll(streams.entrySet());
  }

  /** Whether a stream that is not halted is missing from a list. */
  boolean hides(Contents original) {
    return original.listed.stream()
        .anyMatch(entry ->
            !listed.contains(entry) && !halted.contains(entry.substring(entry.indexOf(' ') + 1)));
  }
}
