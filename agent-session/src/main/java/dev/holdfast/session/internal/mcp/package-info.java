/**
 * The two transports of MCP. The official SDK's cannot say what became of one call: they drop every
 * call on a connection for one bad line or one refusal, and cancel none.
 */
@NullMarked
package dev.holdfast.session.internal.mcp;

import org.jspecify.annotations.NullMarked;
