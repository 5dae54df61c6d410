/** Transactional effects, on the application's own database. */
@NullMarked
package dev.holdfast.session.internal.transaction;

import org.jspecify.annotations.NullMarked;
