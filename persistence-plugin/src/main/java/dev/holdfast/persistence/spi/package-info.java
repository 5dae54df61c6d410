/** What sessions need of the plugin, beyond what applications do. It changes without notice. */
@NullMarked
package dev.holdfast.persistence.spi;

import org.jspecify.annotations.NullMarked;
