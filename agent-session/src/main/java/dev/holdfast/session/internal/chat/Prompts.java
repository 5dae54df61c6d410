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
import java.util.stream.Stream;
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
    Prompt<M> prompt = new Prompt<>(messages, budget.resultChars(), dialect);
    while (true) {
      List<M> sent = prompt.sent();
      try {
        return request.send(sent);
      } catch (Exception e) {
        if (!ModelErrors.refusesPrompt(e)) {
          throw e;
        }
        boolean tooLong = ModelErrors.isTooLong(e);
        prompt =
            prompt
                .alternatives(tooLong)
                .filter(other -> !other.sent().equals(sent))
                .findFirst()
                .orElseThrow(() -> e);
        LOG.warn(
            "A model refused {} messages{}, and is asked again with less. If this is common, lower the chat's budget.",
            sent.size(),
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

  private record Prompt<M>(List<M> messages, int resultChars, Dialect<M> dialect) {
    List<M> sent() {
      return messages.stream()
          .map(message -> dialect.withResultText(message, text -> cut(text, resultChars)))
          .toList();
    }

    /**
     * Prompts with less in them, those that lose the least first. The last exchange says what was
     * just done, so it goes late.
     */
    Stream<Prompt<M>> alternatives(boolean tooLong) {
      Prompt<M> plain =
          new Prompt<>(messages.stream().map(dialect::plain).toList(), resultChars, dialect);
      Stream<Prompt<M>> cut =
          IntStream.iterate(
                  resultChars / 2, chars -> chars >= LEAST_RESULT_CHARS, chars -> chars / 2)
              .mapToObj(chars -> new Prompt<>(messages, chars, dialect));
      return tooLong
          ? Stream.concat(
              Stream.concat(Stream.of(withoutOlderHalf(2)), cut),
              Stream.of(plain, withoutOlderHalf(1)))
          : Stream.of(plain, withoutOlderHalf(1));
    }

    /** System messages stay, and at least the newest {@code kept} exchanges. */
    private Prompt<M> withoutOlderHalf(int kept) {
      int[] starts =
          IntStream.range(0, messages.size())
              .filter(index -> dialect.isUser(messages.get(index)))
              .toArray();
      int from = starts.length <= kept ? 0 : starts[starts.length / 2];
      return new Prompt<>(
          IntStream.range(0, messages.size())
              .filter(index -> index >= from || dialect.isSystem(messages.get(index)))
              .mapToObj(messages::get)
              .toList(),
          resultChars,
          dialect);
    }
  }
}
