/** Puts the plugin's parts together. Nothing in or below this package is for users. */
@NullMarked
package dev.holdfast.persistence.internal;

import org.jspecify.annotations.NullMarked;
