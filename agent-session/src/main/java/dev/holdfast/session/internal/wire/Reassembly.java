package dev.holdfast.session.internal.wire;

import dev.holdfast.session.internal.json.Mappers;
import java.io.ByteArrayOutputStream;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeUnit;

/**
 * Joins fragments. A transfer that loses one is dropped, and its sender's retry makes up for it.
 */
public final class Reassembly {
  private static final long MAX_AGE_NANOS = TimeUnit.SECONDS.toNanos(30);

  private record Partial(List<byte[]> pieces, long started) {}

  private final Map<Long, Partial> transfers = new HashMap<>();

  public Optional<Request> request(Fragment fragment) {
    return join(fragment)
        .map(json ->
            new Request(
                fragment.caller(), Mappers.read(Mappers.OWN.readerFor(Command.class), json)));
  }

  public Optional<Response> response(Fragment fragment) {
    return join(fragment)
        .<Answer>map(json -> Mappers.read(Mappers.OWN.readerFor(Answer.class), json))
        .map(answer ->
            new Response(
                fragment.caller().id(),
                answer instanceof Answer.StateCopy copy ? copy.restore() : answer));
  }

  private Optional<byte[]> join(Fragment fragment) {
    if (fragment.count() == 1) {
      return Optional.of(fragment.bytes());
    }
    long now = System.nanoTime();
    transfers.values().removeIf(partial -> now - partial.started > MAX_AGE_NANOS);
    List<byte[]> pieces =
        transfers.computeIfAbsent(
                fragment.transfer(), transfer -> new Partial(new ArrayList<>(), now))
            .pieces;
    boolean inOrder = fragment.index() == pieces.size();
    pieces.add(fragment.bytes());
    if (!inOrder || pieces.size() == fragment.count()) {
      transfers.remove(fragment.transfer());
    }
    if (!inOrder || pieces.size() < fragment.count()) {
      return Optional.empty();
    }
    ByteArrayOutputStream whole = new ByteArrayOutputStream();
    pieces.forEach(whole::writeBytes);
    return Optional.of(whole.toByteArray());
  }
}
