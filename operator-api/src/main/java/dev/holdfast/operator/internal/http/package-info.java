/**
 * What the API and the console share: the token, bounded requests, and failures with their
 * statuses.
 */
@NullMarked
package dev.holdfast.operator.internal.http;

import org.jspecify.annotations.NullMarked;
