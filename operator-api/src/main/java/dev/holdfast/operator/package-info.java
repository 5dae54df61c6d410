/** The JSON API and the console, as routes for any Pekko HTTP server. */
@NullMarked
package dev.holdfast.operator;

import org.jspecify.annotations.NullMarked;
