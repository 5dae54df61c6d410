/** Session state as immutable, checksummed chunks under an incremental digest. */
@NullMarked
package dev.holdfast.session.internal.state;

import org.jspecify.annotations.NullMarked;
