/** JSON under a checksum, and the mapping of users' values to it. */
@NullMarked
package dev.holdfast.session.internal.json;

import org.jspecify.annotations.NullMarked;
