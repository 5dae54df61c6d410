/** Damages the rows of a real store, behind the plugin's back. */
@NullMarked
package dev.holdfast.faults.storage;

import org.jspecify.annotations.NullMarked;
