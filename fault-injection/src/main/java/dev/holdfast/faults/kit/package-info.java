/**
 * Tests for agents: {@link HoldfastKit} runs one on a real node, and {@link CrashEverywhere} kills
 * that node at every boundary.
 */
@NullMarked
package dev.holdfast.faults.kit;

import org.jspecify.annotations.NullMarked;
