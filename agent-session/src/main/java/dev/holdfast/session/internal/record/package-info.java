/**
 * What a session stores. A record of its stream is a JSON array of entries that were committed
 * together.
 */
@NullMarked
package dev.holdfast.session.internal.record;

import org.jspecify.annotations.NullMarked;
