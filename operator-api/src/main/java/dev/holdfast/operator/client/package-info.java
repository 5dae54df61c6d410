/** The admin of a running node, over its API. */
@NullMarked
package dev.holdfast.operator.client;

import org.jspecify.annotations.NullMarked;
