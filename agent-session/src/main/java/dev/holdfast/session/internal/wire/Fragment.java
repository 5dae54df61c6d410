package dev.holdfast.session.internal.wire;

import dev.holdfast.session.internal.json.Mappers;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.IntStream;

/** A piece of a command or an answer as JSON, small enough for a frame of Pekko's default size. */
@SuppressWarnings("ArrayRecordComponent") // Passed along, and never compared or changed.
public record Fragment(Request.Caller caller, long transfer, int index, int count, byte[] bytes)
    implements Message {
  private static final int MAX_BYTES = 192 * 1024;

  public static List<Fragment> split(Request.Caller caller, Object commandOrAnswer) {
    byte[] json = Mappers.write(Mappers.OWN.writer(), commandOrAnswer);
    long transfer = ThreadLocalRandom.current().nextLong();
    int count = (json.length + MAX_BYTES - 1) / MAX_BYTES;
    return IntStream.range(0, count)
        .mapToObj(index ->
            new Fragment(
                caller,
                transfer,
                index,
                count,
                Arrays.copyOfRange(
                    json, index * MAX_BYTES, Math.min(json.length, (index + 1) * MAX_BYTES))))
        .toList();
  }
}
