/** Runs three node processes under load, damages their store, and fails them during its repair. */
@NullMarked
package dev.holdfast.faults.cluster;

import org.jspecify.annotations.NullMarked;
