/** Seals a database that pekko-persistence-jdbc wrote. */
@NullMarked
package dev.holdfast.persistence.internal.adopt;

import org.jspecify.annotations.NullMarked;
