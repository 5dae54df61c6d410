/** The JSON API. {@code holdfast/openapi.json} describes it, and a test holds the two together. */
@NullMarked
package dev.holdfast.operator.internal.api;

import org.jspecify.annotations.NullMarked;
