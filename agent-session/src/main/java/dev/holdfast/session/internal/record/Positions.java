package dev.holdfast.session.internal.record;

import java.util.Arrays;
import java.util.stream.Stream;

/**
 * A position is a call's number within its line. The line {@code 2.0.} is branch 0 of call 2,
 * {@code 2.undo.} has that call's compensations, and {@code 2.answer.} its answers to requests.
 */
public final class Positions {
  /** The line of the turn's compensations, and the end of that of a group's. */
  public static final String UNDO = "undo.";

  public static final String ANSWER = "answer.";

  private Positions() {}

  public static boolean isCompensation(String position) {
    return line(position).endsWith(UNDO);
  }

  /** Whether it is part of an answer to a request that the turn took. */
  public static boolean isAnswer(String position) {
    return position.contains(ANSWER);
  }

  /** The call that began the line of {@code position}; empty for the turn's own lines. */
  public static String parent(String position) {
    int endOfLine = position.lastIndexOf('.');
    return position.substring(0, Math.max(0, position.lastIndexOf('.', endOfLine - 1)));
  }

  public static String branch(String group, int number) {
    return group + "." + number + ".";
  }

  public static String line(String position) {
    return position.substring(0, position.lastIndexOf('.') + 1);
  }

  public static String next(String position) {
    String line = line(position);
    return line + (Integer.parseInt(position.substring(line.length())) + 1);
  }

  /** {@code position}, then the call that began its branch, and so on up to the turn's own line. */
  public static Stream<String> withParents(String position) {
    return Stream.iterate(position, each -> !each.isEmpty(), Positions::parent);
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
