package dev.holdfast.session.internal.chat;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.guard.seal.Hash;
import dev.holdfast.session.CurrentCall;
import dev.holdfast.session.ModelUse;
import dev.holdfast.session.chat.AnswerCutException;
import java.io.EOFException;
import java.io.IOException;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Sends a prompt from inside a model's step, and makes it smaller for as long as the provider
 * refuses it.
 */
public final class Prompts {
  private static final Logger LOG = LoggerFactory.getLogger(Prompts.class);
  private static final int LEAST_RESULT_CHARS = 500;
  private static final Pattern TOOL_NAME = Pattern.compile("[a-zA-Z0-9_-]{1,64}");

  /** What is needed of a library's messages. */
  public interface Dialect<M> {
    boolean isSystem(M message);

    boolean isUser(M message);

    /** A tool's result with each text changed. Any other message as it is. */
    M withResultText(M message, UnaryOperator<String> change);

    /**
     * Without what a model or a tool can say and some provider refuses: media in a result, no
     * words, arguments that are no JSON.
     */
    M plain(M message);
  }

  /** One request to the provider. */
  @FunctionalInterface
  public interface Request<M, R> {
    R send(List<M> messages) throws Exception;
  }

  private Prompts() {}

  public static <M, R> R send(
      List<M> messages, Dialect<M> dialect, Budget budget, Request<M, R> request) throws Exception {
    List<M> whole = messages;
    int resultChars = budget.resultChars();
    for (List<M> prompt = bounded(whole, dialect, resultChars); ; ) {
      try {
        return request.send(prompt);
      } catch (Exception e) {
        if (!ModelErrors.refusesPrompt(e)) {
          throw e;
        }
        boolean tooLong = ModelErrors.isTooLong(e);
        List<M> refused = prompt;
        List<M> plain = whole.stream().map(dialect::plain).toList();
        List<M> shorter = withoutOlderHalf(whole, dialect);
        whole = plain.equals(whole) || (tooLong && shorter.size() < whole.size()) ? shorter : plain;
        prompt = bounded(whole, dialect, resultChars);
        while (tooLong && prompt.equals(refused) && resultChars > LEAST_RESULT_CHARS) {
          resultChars /= 2;
          prompt = bounded(whole, dialect, resultChars);
        }
        if (prompt.equals(refused)) {
          throw e;
        }
        LOG.warn(
            "A model refused {} messages{}, and is asked again with less. If this is common, lower the chat's budget.",
            refused.size(),
            tooLong ? " as too long" : "");
      }
    }
  }

  /** Records what an answer cost, and refuses one that is not whole. */
  public static void check(ModelUse use, boolean cut, boolean callsTools, ChatOptions options) {
    CurrentCall.report(use);
    if (cut && (callsTools || !options.allowsCutText())) {
      throw new AnswerCutException(use.finishReason());
    }
  }

  /** For a stream that closed with no finish reason. */
  public static IOException brokenOff() {
    return new EOFException("The model's stream closed before its answer was whole");
  }

  /**
   * The name under which a tool is offered. Providers take only letters, digits, hyphens and
   * underscores.
   */
  public static String offeredName(String tool) {
    if (TOOL_NAME.matcher(tool).matches()) {
      return tool;
    }
    String plain = tool.replaceAll("[^a-zA-Z0-9_-]", "_");
    return plain.substring(0, Math.min(plain.length(), 57))
        + "_"
        + Hash.of(tool.getBytes(UTF_8)).toString().substring(0, 6);
  }

  /** For {@link Dialect#plain}. */
  public static String words(@Nullable String text) {
    return text == null || text.isBlank() ? "(nothing)" : text;
  }

  static String cut(String text, int chars) {
    if (text.length() <= chars) {
      return text;
    }
    int end = Character.isHighSurrogate(text.charAt(chars - 1)) ? chars - 1 : chars;
    return text.substring(0, end)
        + "\n[The result is cut here. It has "
        + (text.length() - end)
        + " more characters.]";
  }

  private static <M> List<M> bounded(List<M> messages, Dialect<M> dialect, int resultChars) {
    return messages.stream()
        .map(message -> dialect.withResultText(message, text -> cut(text, resultChars)))
        .toList();
  }

  /** System messages and the current exchange stay. */
  private static <M> List<M> withoutOlderHalf(List<M> messages, Dialect<M> dialect) {
    int[] starts =
        IntStream.range(0, messages.size())
            .filter(index -> dialect.isUser(messages.get(index)))
            .toArray();
    int from = starts.length < 2 ? 0 : starts[starts.length / 2];
    return IntStream.range(0, messages.size())
        .filter(index -> index >= from || dialect.isSystem(messages.get(index)))
        .mapToObj(messages::get)
        .toList();
  }
}
