package dev.holdfast.session.springai;

import dev.holdfast.session.internal.chat.ChatOptions;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.ai.chat.client.ChatClientRequest;
import org.springframework.ai.chat.client.ChatClientResponse;
import org.springframework.ai.chat.client.advisor.ChatModelStreamAdvisor;
import org.springframework.ai.chat.client.advisor.DefaultAroundAdvisorChain;
import org.springframework.ai.chat.client.advisor.api.CallAdvisor;
import org.springframework.ai.chat.client.advisor.api.CallAdvisorChain;
import org.springframework.ai.chat.client.advisor.api.MemoryAdvisor;
import org.springframework.ai.chat.client.advisor.api.StreamAdvisor;
import org.springframework.ai.chat.client.advisor.api.StreamAdvisorChain;
import org.springframework.ai.chat.messages.ToolResponseMessage;
import org.springframework.ai.model.tool.ToolCallingChatOptions;
import org.springframework.ai.tool.ToolCallback;
import org.springframework.core.Ordered;
import reactor.core.publisher.Flux;

/**
 * The first advisor. It has the request's tools follow their policies, and keeps the chain on the
 * turn's thread.
 */
final class TurnAdvisor implements CallAdvisor, StreamAdvisor {
  private static final Logger LOG = LoggerFactory.getLogger(TurnAdvisor.class);

  private final ChatOptions options;
  private final AtomicBoolean warned = new AtomicBoolean();

  TurnAdvisor(ChatOptions options) {
    this.options = options;
  }

  @Override
  public String getName() {
    return "Holdfast turn";
  }

  @Override
  public int getOrder() {
    return Ordered.HIGHEST_PRECEDENCE;
  }

  @Override
  public ChatClientResponse adviseCall(ChatClientRequest request, CallAdvisorChain chain) {
    return new ClientCall(
            options,
            chain.getCallAdvisors().stream().anyMatch(MemoryAdvisor.class::isInstance),
            request.prompt().getInstructions().stream()
                .anyMatch(ToolResponseMessage.class::isInstance))
        .run(() -> chain.nextCall(withDurableTools(request)));
  }

  /**
   * Streaming advisors change threads, so their blocking halves run instead, round a model that
   * streams to the turn's progress.
   */
  @Override
  public Flux<ChatClientResponse> adviseStream(
      ChatClientRequest request, StreamAdvisorChain chain) {
    List<StreamAdvisor> rest =
        chain
            .getStreamAdvisors()
            .subList(chain.getStreamAdvisors().indexOf(this) + 1, chain.getStreamAdvisors().size());
    List<CallAdvisor> blocking = new ArrayList<>();
    for (StreamAdvisor advisor : rest) {
      blocking.add(
          switch (advisor) {
            case ChatModelStreamAdvisor model -> new StreamedModel(model, chain);
            case CallAdvisor both -> both;
            default ->
                throw new IllegalStateException(
                    "Advisor "
                        + advisor.getName()
                        + " only streams, so it cannot run in a turn. Make it a CallAdvisor too.");
          });
    }
    return Flux.just(
        adviseCall(
            request,
            DefaultAroundAdvisorChain.builder(chain.getObservationRegistry())
                .pushAll(blocking)
                .build()));
  }

  private ChatClientRequest withDurableTools(ChatClientRequest request) {
    if (!(request.prompt().getOptions() instanceof ToolCallingChatOptions given)
        || given.getToolCallbacks() == null
        || given.getToolCallbacks().isEmpty()) {
      return request;
    }
    List<ToolCallback> tools = given.getToolCallbacks();
    // No refusal, since another request may well bring that tool.
    options
        .strayPolicy(tools.stream().map(tool -> tool.getToolDefinition().name()).toList())
        .filter(_ -> !warned.getAndSet(true))
        .ifPresent(LOG::warn);
    var durable =
        given
            .mutate()
            .toolCallbacks(tools.stream().<ToolCallback>map(DurableTool::new).toList())
            .build();
    return request.mutate().prompt(request.prompt().mutate().chatOptions(durable).build()).build();
  }
}
