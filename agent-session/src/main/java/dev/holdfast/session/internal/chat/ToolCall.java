package dev.holdfast.session.internal.chat;

import org.jspecify.annotations.Nullable;

/** A model's request for a tool. {@code arguments} is as the model wrote it. */
public record ToolCall(@Nullable String id, String name, String arguments) {}
