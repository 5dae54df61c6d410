/** The memory, model calls and tool calls of a chat, whatever its model library. */
@NullMarked
package dev.holdfast.session.internal.chat;

import org.jspecify.annotations.NullMarked;
