package dev.holdfast.session;

import dev.holdfast.session.internal.failure.Causes;
import java.io.Serializable;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * An exception as it is recorded.
 *
 * @param type the name of its class
 * @param stack its innermost frames
 */
public record Failure(String type, String message, List<String> stack, @Nullable Failure cause)
    implements Serializable {
  private static final int MAX_MESSAGE_CHARS = 16_384;
  private static final int MAX_FRAMES = 40;
  private static final int MAX_CAUSES = 8;
  private static final Pattern FRAME = Pattern.compile("(.*)\\.([^.]*)\\((.*):(-?\\d+)\\)");

  public Failure {
    // A record of format r1 has no stack.
    stack = stack == null ? List.of() : List.copyOf(stack);
  }

  public Failure(String type, String message) {
    this(type, message, List.of(), null);
  }

  /** Of a longer chain of causes, the outer ones and the last are kept. */
  public static Failure of(Throwable thrown) {
    List<Throwable> chain = Causes.of(thrown);
    Failure failure = of(chain.getLast(), null);
    for (int link = Math.min(chain.size() - 2, MAX_CAUSES - 1); link >= 0; link--) {
      failure = of(chain.get(link), failure);
    }
    return failure;
  }

  private static Failure of(Throwable thrown, @Nullable Failure cause) {
    if (thrown instanceof Recorded recorded) {
      return recorded.failure;
    }
    String message = Causes.message(thrown);
    return new Failure(
        thrown.getClass().getName(),
        message.substring(0, Math.min(message.length(), MAX_MESSAGE_CHARS)),
        Stream.of(thrown.getStackTrace())
            .limit(MAX_FRAMES)
            .map(frame ->
                frame.getClassName()
                    + "."
                    + frame.getMethodName()
                    + "("
                    + frame.getFileName()
                    + ":"
                    + frame.getLineNumber()
                    + ")")
            .toList(),
        cause);
  }

  /** An exception that prints as the original did, with its stack and its causes. */
  public Throwable toThrowable() {
    return new Recorded(this);
  }

  /** The same without messages, which can quote users' values. */
  public Failure withoutMessages() {
    return new Failure(type, "", stack, cause == null ? null : cause.withoutMessages());
  }

  public Failure withMessage(String newMessage) {
    return new Failure(type, newMessage, stack, cause);
  }

  @Override
  public String toString() {
    return message.isEmpty() ? type : type + ": " + message;
  }

  private static final class Recorded extends Exception {
    private static final long serialVersionUID = 1;
    private final Failure failure;

    Recorded(Failure failure) {
      super(failure.toString(), failure.cause == null ? null : new Recorded(failure.cause));
      this.failure = failure;
      setStackTrace(
          failure.stack.stream()
              .map(FRAME::matcher)
              .filter(java.util.regex.Matcher::matches)
              .map(frame ->
                  new StackTraceElement(
                      frame.group(1),
                      frame.group(2),
                      frame.group(3),
                      Integer.parseInt(frame.group(4))))
              .toArray(StackTraceElement[]::new));
    }

    @Override
    @SuppressWarnings("OverrideThrowableToString") // It prints under the original's class name.
    public String toString() {
      return failure.toString();
    }
  }
}
