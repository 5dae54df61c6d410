package dev.holdfast.session.internal.record;

import java.util.Arrays;
import java.util.stream.Stream;

/** A position is a call's number within its line. The line {@code 2.0.} is branch 0 of call 2. */
public final class Positions {
  private Positions() {}

  public static String line(String position) {
    return position.substring(0, position.lastIndexOf('.') + 1);
  }

  public static String next(String position) {
    String line = line(position);
    return line + (Integer.parseInt(position.substring(line.length())) + 1);
  }

  /** {@code position}, then the call that began its branch, and so on up to the turn's own line. */
  public static Stream<String> withParents(String position) {
    return Stream.iterate(
        position, each -> !each.isEmpty(), each -> each.replaceFirst("(\\.\\d+\\.|^)\\d+$", ""));
  }

  /** The order in which the calls would come if branches ran one after another. */
  public static int compare(String one, String other) {
    int differ = Arrays.mismatch(one.toCharArray(), other.toCharArray());
    if (differ < 0) {
      return 0;
    }
    int longer = Integer.compare(endOfNumber(one, differ), endOfNumber(other, differ));
    return longer != 0 ? longer : one.compareTo(other);
  }

  private static int endOfNumber(String position, int from) {
    int dot = position.indexOf('.', from);
    return dot < 0 ? position.length() : dot;
  }
}
