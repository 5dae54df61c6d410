/**
 * The commands. Each is a thin call to a {@link dev.holdfast.operator.admin.Admin} or to the
 * library.
 */
@NullMarked
package dev.holdfast.app.cli;

import org.jspecify.annotations.NullMarked;
