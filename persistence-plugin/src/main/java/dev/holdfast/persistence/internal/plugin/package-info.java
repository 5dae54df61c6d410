/** The journal and the snapshot store, as Pekko calls them. */
@NullMarked
package dev.holdfast.persistence.internal.plugin;

import org.jspecify.annotations.NullMarked;
