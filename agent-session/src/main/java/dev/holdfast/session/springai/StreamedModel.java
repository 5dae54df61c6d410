package dev.holdfast.session.springai;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.holdfast.session.Calls;
import dev.holdfast.session.internal.chat.Prompts;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Stream;
import org.springframework.ai.chat.client.ChatClientRequest;
import org.springframework.ai.chat.client.ChatClientResponse;
import org.springframework.ai.chat.client.advisor.ChatModelStreamAdvisor;
import org.springframework.ai.chat.client.advisor.api.CallAdvisor;
import org.springframework.ai.chat.client.advisor.api.CallAdvisorChain;
import org.springframework.ai.chat.client.advisor.api.StreamAdvisorChain;
import org.springframework.ai.chat.metadata.ChatGenerationMetadata;
import org.springframework.ai.chat.model.ChatResponse;
import org.springframework.ai.chat.model.Generation;
import org.springframework.ai.chat.model.MessageAggregator;
import reactor.core.publisher.Flux;

/**
 * The end of a blocking chain: streams the model's tokens to the turn's progress, and gives its
 * whole answer.
 */
record StreamedModel(ChatModelStreamAdvisor model, StreamAdvisorChain chain)
    implements CallAdvisor {
  @Override
  public String getName() {
    return "Holdfast stream";
  }

  @Override
  public int getOrder() {
    return model.getOrder();
  }

  @Override
  public ChatClientResponse adviseCall(ChatClientRequest request, CallAdvisorChain unused) {
    Calls turn = ClientCall.current().turn;
    AtomicReference<ChatResponse> whole = new AtomicReference<>();
    AtomicReference<ChatGenerationMetadata> ending = new AtomicReference<>();
    Flux<ChatResponse> parts =
        model.adviseStream(request, chain).mapNotNull(ChatClientResponse::chatResponse);
    // Taken on this thread, since progress may block.
    try (Stream<ChatResponse> stream =
        new MessageAggregator().aggregate(parts, whole::set).toStream()) {
      stream
          .map(ChatResponse::getResult)
          .filter(Objects::nonNull)
          .forEach(part -> {
            Optional.ofNullable(part.getOutput().getText())
                .filter(text -> !text.isEmpty())
                .ifPresent(turn::progress);
            if (!requireNonNullElse(part.getMetadata().getFinishReason(), "")
                .matches("|_UNKNOWN")) {
              ending.set(part.getMetadata());
            }
          });
    }
    ChatGenerationMetadata finish = ending.get();
    if (finish == null) {
      throw new UncheckedIOException(Prompts.brokenOff());
    }
    ChatResponse response = requireNonNull(whole.get());
    return new ChatClientResponse(
        new ChatResponse(
            List.of(new Generation(requireNonNull(response.getResult()).getOutput(), finish)),
            response.getMetadata()),
        request.context());
  }
}
