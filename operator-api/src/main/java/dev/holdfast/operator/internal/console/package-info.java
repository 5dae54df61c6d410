/**
 * The console: pages rendered on the server, with no script. All lie in one folder and link
 * relatively, so any prefix works.
 */
@NullMarked
package dev.holdfast.operator.internal.console;

import org.jspecify.annotations.NullMarked;
