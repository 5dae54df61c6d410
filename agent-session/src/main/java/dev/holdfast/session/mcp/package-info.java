/**
 * A client for MCP servers' tools, which tells a call that was not performed from one whose answer
 * was lost.
 */
@NullMarked
package dev.holdfast.session.mcp;

import org.jspecify.annotations.NullMarked;
