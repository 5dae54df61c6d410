package dev.holdfast.session.langchain4j;

import dev.langchain4j.model.chat.response.ChatResponse;
import dev.langchain4j.model.openai.OpenAiChatResponseMetadata;
import java.util.regex.Pattern;

/**
 * Loaded only when LangChain4j's OpenAI client is in use, which passes a stream that just closed
 * off as whole.
 */
final class OpenAiStreams {
  private static final Pattern FINISH = Pattern.compile("\"finish_reason\"\\s*:\\s*\"[^\"]");

  private OpenAiStreams() {}

  /** The client drops a finish reason that it does not know, so the events are looked at. */
  static boolean hasFinished(ChatResponse response) {
    return ((OpenAiChatResponseMetadata) response.metadata())
        .rawServerSentEvents().stream().anyMatch(event -> FINISH.matcher(event.data()).find());
  }
}
