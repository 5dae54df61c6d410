/** The journal: group commit on the way in, the verified chain on the way out. */
@NullMarked
package dev.holdfast.persistence.internal.journal;

import org.jspecify.annotations.NullMarked;
