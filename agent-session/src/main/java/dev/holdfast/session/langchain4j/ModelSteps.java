package dev.holdfast.session.langchain4j;

import dev.holdfast.session.Calls;
import dev.holdfast.session.internal.chat.ChatOptions;
import dev.holdfast.session.internal.turn.Turns;
import dev.langchain4j.data.message.AiMessage;
import dev.langchain4j.model.ModelProvider;
import dev.langchain4j.model.chat.Capability;
import dev.langchain4j.model.chat.ChatModel;
import dev.langchain4j.model.chat.ChatRequestOptions;
import dev.langchain4j.model.chat.StreamingChatModel;
import dev.langchain4j.model.chat.request.ChatRequest;
import dev.langchain4j.model.chat.request.ChatRequestParameters;
import dev.langchain4j.model.chat.response.ChatModelStreamingEvent;
import dev.langchain4j.model.chat.response.ChatResponse;
import dev.langchain4j.model.chat.response.PartialThinking;
import dev.langchain4j.model.chat.response.StreamingChatResponseHandler;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Flow;

/**
 * Models whose calls are steps of the current turn. A prompt is not pinned, since it may hold the
 * time or a newer system message.
 */
record ModelSteps(Model model, ChatOptions options) {
  ChatModel blocking(Set<Capability> capabilities) {
    return new ChatModel() {
      @Override
      public ChatResponse chat(ChatRequest request, ChatRequestOptions ignored) {
        return step(request);
      }

      @Override
      public CompletableFuture<ChatResponse> doChatAsync(ChatRequest request) {
        throw notOnTheTurnsThread();
      }

      @Override
      public ChatRequestParameters defaultRequestParameters() {
        return model.defaults();
      }

      @Override
      public ModelProvider provider() {
        return model.provider();
      }

      @Override
      public Set<Capability> supportedCapabilities() {
        return capabilities;
      }
    };
  }

  /**
   * Tokens go to the turn's progress as they come. A handler gets an answer once it is recorded,
   * since it could not take a failed attempt back.
   */
  StreamingChatModel streaming(Set<Capability> capabilities) {
    return new StreamingChatModel() {
      @Override
      public void chat(
          ChatRequest request, ChatRequestOptions ignored, StreamingChatResponseHandler handler) {
        try {
          ChatResponse response = step(request);
          AiMessage answer = response.aiMessage();
          if (answer.thinking() != null && !answer.thinking().isEmpty()) {
            handler.onPartialThinking(new PartialThinking(answer.thinking()));
          }
          if (answer.text() != null && !answer.text().isEmpty()) {
            handler.onPartialResponse(answer.text());
          }
          handler.onCompleteResponse(response);
        } catch (RuntimeException e) {
          handler.onError(e);
        }
        Turns.rethrowStop(Calls.current());
      }

      @Override
      public Flow.Publisher<ChatModelStreamingEvent> doChat(ChatRequest request) {
        throw notOnTheTurnsThread();
      }

      @Override
      public ChatRequestParameters defaultRequestParameters() {
        return model.defaults();
      }

      @Override
      public ModelProvider provider() {
        return model.provider();
      }

      @Override
      public Set<Capability> supportedCapabilities() {
        return capabilities;
      }
    };
  }

  private ChatResponse step(ChatRequest request) {
    Calls turn = Calls.current();
    return Responses.read(
        turn.step(
            options.modelCall(), "", _ -> Responses.write(model.ask(turn, request, options))));
  }

  static RuntimeException notOnTheTurnsThread() {
    return new UnsupportedOperationException(
        "A method that returns a future or a publisher leaves the turn's thread. Return the value itself, or a TokenStream.");
  }
}
