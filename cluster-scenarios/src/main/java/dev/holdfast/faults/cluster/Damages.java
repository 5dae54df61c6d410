package dev.holdfast.faults.cluster;

import dev.holdfast.faults.cluster.faults.Harm;
import dev.holdfast.faults.cluster.history.Observation.Damaged;
import dev.holdfast.faults.cluster.history.Observation.Sampled;
import dev.holdfast.faults.cluster.history.Recorder;
import dev.holdfast.faults.cluster.node.ScenarioAgent;
import dev.holdfast.faults.storage.Row;
import dev.holdfast.faults.storage.StorageFaults;
import dev.holdfast.persistence.StoreLocation;
import dev.holdfast.persistence.StoreUnavailableException;
import dev.holdfast.persistence.concurrent.Waiting;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Consumer;

/**
 * Damages events that the mirror has, and watches what becomes of them. It never reports or repairs
 * any.
 */
public final class Damages implements AutoCloseable {
  private final Recorder recorder;
  private final StoreLocation store;
  private final Rows primary;
  private final Rows mirror;
  private final List<Damaged> done = new ArrayList<>();
  private final Map<String, Sampled> latest = new HashMap<>();

  Damages(Recorder recorder, String storeUrl, String mirrorUrl) {
    this.recorder = recorder;
    this.store = StoreLocation.of(storeUrl);
    this.primary = new Rows(storeUrl);
    this.mirror = new Rows(mirrorUrl);
  }

  /**
   * Waits until the mirror has all that the session has now, and gives its last sequence number.
   */
  public long awaitMirror(String session) {
    long head = primary.head(session);
    Waiting.until(
        "the mirror to have " + session,
        () -> {
          try {
            return mirror.head(session) >= head;
          } catch (StoreUnavailableException e) {
            return false;
          }
        });
    return head;
  }

  /**
   * Damages one of the first {@code copied} events of a session that has not been damaged before.
   */
  public void harm(String session, long copied, Harm harm, Random random) {
    long sequence = harm.choose(copied, random);
    harm(
        session,
        sequence,
        harm.name(),
        faults ->
            harm.apply(faults, Row.event(ScenarioAgent.id(session).streamId(), sequence), random));
  }

  /** Applies {@code damage}, and watches event {@code sequence} for its repair. */
  public void harm(String session, long sequence, String how, Consumer<StorageFaults> damage) {
    String original = primary.event(session, sequence).orElseThrow().digest();
    try (StorageFaults faults = StorageFaults.open(store)) {
      damage.accept(faults);
    }
    Damaged damaged = new Damaged(recorder.now(), session, sequence, how, original);
    recorder.add(damaged);
    synchronized (this) {
      done.add(damaged);
    }
  }

  /** Looks at all damage now, records what it sees, and says whether a repair is outstanding. */
  public synchronized boolean observeRepair() {
    look(true);
    return latest.values().stream().anyMatch(sample -> sample.quarantined() && !sample.restored());
  }

  /** Looks at all damage now, records what has changed, and says whether it is all restored. */
  public synchronized boolean allRestored() {
    look(false);
    return latest.values().stream().allMatch(Sampled::restored);
  }

  synchronized void recordFinalRows() {
    done.forEach(
        damage -> primary.event(damage.session(), damage.sequence()).ifPresent(recorder::add));
  }

  private void look(boolean recordAll) {
    for (Damaged damage : done) {
      Sampled now = primary.sample(damage, recorder::now);
      Sampled before = latest.put(damage.session(), now);
      if (recordAll
          || before == null
          || before.restored() != now.restored()
          || before.receipts() != now.receipts()
          || before.quarantined() != now.quarantined()) {
        recorder.add(now);
      }
    }
  }

  @Override
  public void close() {
    primary.close();
    mirror.close();
  }
}
