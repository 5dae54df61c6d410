package dev.holdfast.session.springai;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.holdfast.session.ModelUse;
import dev.holdfast.session.internal.chat.ChatOptions;
import dev.holdfast.session.internal.chat.Prompts;
import dev.holdfast.session.internal.turn.Attempt;
import java.util.List;
import java.util.Locale;
import org.springframework.ai.chat.client.ChatClientRequest;
import org.springframework.ai.chat.client.ChatClientResponse;
import org.springframework.ai.chat.client.advisor.api.CallAdvisor;
import org.springframework.ai.chat.client.advisor.api.CallAdvisorChain;
import org.springframework.ai.chat.client.advisor.api.StreamAdvisor;
import org.springframework.ai.chat.client.advisor.api.StreamAdvisorChain;
import org.springframework.ai.chat.metadata.ChatGenerationMetadata;
import org.springframework.ai.chat.metadata.FinishReasonCategory;
import org.springframework.ai.chat.metadata.Usage;
import org.springframework.ai.chat.model.ChatResponse;
import org.springframework.ai.chat.prompt.Prompt;
import org.springframework.ai.model.tool.ToolCallingChatOptions;
import org.springframework.ai.tool.ToolCallback;
import org.springframework.core.Ordered;
import reactor.core.publisher.Flux;

/**
 * The last advisor before the model. It makes the rest of the chain a step. A prompt is not pinned,
 * since advisors may give another on a replay.
 */
final class ModelAdvisor implements CallAdvisor, StreamAdvisor {
  @Override
  public String getName() {
    return "Holdfast model";
  }

  @Override
  public int getOrder() {
    return Ordered.LOWEST_PRECEDENCE - 1;
  }

  @Override
  public ChatClientResponse adviseCall(ChatClientRequest request, CallAdvisorChain chain) {
    ClientCall call = ClientCall.current();
    checkDurable(call, request);
    ChatResponse response =
        Responses.read(
            call.turn.step(
                call.options.modelCall(),
                "",
                _ -> Responses.write(call.run(() -> ask(call.options, request, chain)))));
    call.answered(response);
    return new ChatClientResponse(response, request.context());
  }

  @Override
  public Flux<ChatClientResponse> adviseStream(
      ChatClientRequest request, StreamAdvisorChain chain) {
    throw new IllegalStateException("A turn's chain has only blocking advisors");
  }

  private ChatResponse ask(ChatOptions options, ChatClientRequest request, CallAdvisorChain chain)
      throws Exception {
    var given = request.prompt().getOptions();
    Attempt.current()
        .ifPresent(attempt ->
            attempt.callsModel(
                given == null
                    ? ""
                    : given
                        .getClass()
                        .getSimpleName()
                        .replaceFirst("(Default.*)?ChatOptions$", "")
                        .toLowerCase(Locale.ROOT),
                given == null ? "" : requireNonNullElse(given.getModel(), "")));
    ChatResponse response =
        Prompts.send(
            request.prompt().getInstructions(),
            SpringMessages.DIALECT,
            options.budget(),
            messages ->
                requireNonNull(
                    chain
                        .copy(this)
                        .nextCall(request.mutate().prompt(new Prompt(messages, given)).build())
                        .chatResponse(),
                    "The model gave no response"));
    Usage usage = response.getMetadata().getUsage();
    ChatGenerationMetadata ending =
        response.getResults().isEmpty()
            ? ChatGenerationMetadata.NULL
            : response.getResults().getLast().getMetadata();
    FinishReasonCategory kind = ending.getFinishReasonCategory();
    Prompts.check(
        new ModelUse(
            requireNonNullElse(response.getMetadata().getModel(), ""),
            requireNonNullElse(usage.getPromptTokens(), 0),
            requireNonNullElse(usage.getCompletionTokens(), 0),
            requireNonNullElse(ending.getFinishReason(), "").toLowerCase(Locale.ROOT)),
        kind == FinishReasonCategory.TRUNCATED || kind == FinishReasonCategory.FILTERED,
        response.hasToolCalls(),
        options);
    return response;
  }

  /** Refuses what a turn that resumes would silently repeat. */
  private static void checkDurable(ClientCall call, ChatClientRequest request) {
    if (request.prompt().getOptions() instanceof ToolCallingChatOptions given) {
      for (ToolCallback tool :
          requireNonNullElse(given.getToolCallbacks(), List.<ToolCallback>of())) {
        if (!(tool instanceof DurableTool)) {
          throw new IllegalStateException(
              "An advisor added the tool "
                  + tool.getToolDefinition().name()
                  + ", which would not be an effect. Give it to the client or the request.");
        }
      }
    }
    if (call.memory() == null && call.hasMemoryAdvisor) {
      throw new IllegalStateException(
          "A turn that resumes would add its messages to this client's memory again. Give its memory advisor DurableChatClient.sessionMemory().");
    }
  }
}
