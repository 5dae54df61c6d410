package dev.holdfast.session.springai;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import dev.holdfast.session.NotPerformedException;
import dev.holdfast.session.internal.chat.Arguments;
import dev.holdfast.session.internal.chat.BadArgumentsException;
import dev.holdfast.session.internal.chat.Elements;
import dev.holdfast.session.internal.chat.Prompts;
import dev.holdfast.session.internal.chat.ToolCall;
import dev.holdfast.session.internal.chat.ToolRun;
import dev.holdfast.session.internal.failure.Causes;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.ai.chat.model.ToolContext;
import org.springframework.ai.tool.ToolCallback;
import org.springframework.ai.tool.definition.DefaultToolDefinition;
import org.springframework.ai.tool.definition.ToolDefinition;
import org.springframework.ai.tool.execution.ToolExecutionException;
import org.springframework.ai.tool.metadata.ToolMetadata;

/** A tool whose calls follow its policy. */
record DurableTool(ToolCallback tool) implements ToolCallback {
  /**
   * Spring AI throws one exception for arguments that did not bind and for a tool that failed. Only
   * the place where it was made tells them apart.
   */
  private static final Pattern BINDING =
      Pattern.compile(
          "org\\.springframework\\.ai\\.tool\\.method\\.MethodToolCallback (extractToolArguments|buildTypedArgument)");

  @Override
  public ToolDefinition getToolDefinition() {
    ToolDefinition own = tool.getToolDefinition();
    String name = Prompts.offeredName(own.name());
    return name.equals(own.name())
        ? own
        : new DefaultToolDefinition(name, own.description(), own.inputSchema());
  }

  @Override
  public ToolMetadata getToolMetadata() {
    return tool.getToolMetadata();
  }

  @Override
  public String call(String arguments) {
    return call(arguments, null);
  }

  @Override
  public String call(String arguments, @Nullable ToolContext context) {
    ClientCall client = ClientCall.current();
    ToolDefinition own = tool.getToolDefinition();
    ToolCall call = new ToolCall(client.takeId(getToolDefinition().name()), own.name(), arguments);
    ToolRun.Outcome outcome =
        new ToolRun(client.turn, client.options.policy(own.name()), call)
            .run(
                Arguments.readable(own.inputSchema()),
                client.memory(),
                element -> element,
                () -> execute(arguments, context));
    String text = Elements.textOf(outcome.element());
    if (outcome.failure() != null) {
      // Thrown, so that the application's own exception processor decides what the model is told.
      throw new ToolExecutionException(
          own, new NotPerformedException(text, outcome.failure().toThrowable()));
    }
    return text;
  }

  private JsonNode execute(String arguments, @Nullable ToolContext context) throws Exception {
    if (!Arguments.readable(arguments).isContainerNode()) {
      throw new BadArgumentsException("The arguments are not a JSON object", null);
    }
    try {
      return Elements.text(requireNonNullElse(tool.call(arguments, context), ""));
    } catch (ToolExecutionException e) {
      if (Stream.of(e.getStackTrace())
          .limit(1)
          .anyMatch(frame ->
              BINDING.matcher(frame.getClassName() + " " + frame.getMethodName()).matches())) {
        throw new BadArgumentsException(Causes.message(e), e);
      }
      if (e.getCause() instanceof Error error) {
        throw error;
      }
      throw e.getCause() instanceof Exception cause ? cause : e;
    }
  }
}
