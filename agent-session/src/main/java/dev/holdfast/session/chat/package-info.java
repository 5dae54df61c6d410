/**
 * What the adapters for model libraries have in common: the options of a chat, and of its tools.
 */
@NullMarked
package dev.holdfast.session.chat;

import org.jspecify.annotations.NullMarked;
