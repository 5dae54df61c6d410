/** The stored records and their tables. The SQL of each table lives in one class. */
@NullMarked
package dev.holdfast.persistence.internal.ledger;

import org.jspecify.annotations.NullMarked;
