package dev.holdfast.session.langchain4j;

import dev.holdfast.session.internal.chat.Prompts;
import dev.langchain4j.model.chat.StreamingChatModel;
import dev.langchain4j.model.chat.request.ChatRequest;
import dev.langchain4j.model.chat.response.ChatResponse;
import dev.langchain4j.model.chat.response.PartialResponse;
import dev.langchain4j.model.chat.response.PartialResponseContext;
import dev.langchain4j.model.chat.response.StreamingChatResponseHandler;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.function.Consumer;

/**
 * One streamed model call: its tokens go to the turn's progress, and its caller waits for the
 * whole.
 */
final class StreamedAnswer implements StreamingChatResponseHandler {
  private final CompletableFuture<ChatResponse> whole = new CompletableFuture<>();
  private final Consumer<String> tokens;

  private StreamedAnswer(Consumer<String> tokens) {
    this.tokens = tokens;
  }

  static ChatResponse of(StreamingChatModel model, ChatRequest request, Consumer<String> tokens)
      throws Exception {
    StreamedAnswer answer = new StreamedAnswer(tokens);
    try {
      model.chat(request, answer);
      ChatResponse response = answer.whole.get();
      // The other clients report this themselves.
      if (response.finishReason() == null
          && response.metadata().getClass().getSimpleName().equals("OpenAiChatResponseMetadata")
          && !OpenAiStreams.hasFinished(response)) {
        throw Prompts.brokenOff();
      }
      return response;
    } catch (ExecutionException e) {
      throw e.getCause() instanceof Exception cause ? cause : e;
    } finally {
      answer.whole.cancel(false);
    }
  }

  @Override
  public void onPartialResponse(String token) {
    if (!whole.isDone()) {
      tokens.accept(token);
    }
  }

  /** An attempt that has timed out stops costing tokens. */
  @Override
  public void onPartialResponse(PartialResponse part, PartialResponseContext context) {
    if (whole.isCancelled()) {
      context.streamingHandle().cancel();
    }
    onPartialResponse(part.text());
  }

  @Override
  public void onCompleteResponse(ChatResponse response) {
    whole.complete(response);
  }

  @Override
  public void onError(Throwable error) {
    whole.completeExceptionally(error);
  }
}
