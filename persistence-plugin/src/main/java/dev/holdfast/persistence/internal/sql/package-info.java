/** Connections, transactions, and all that differs between H2 and PostgreSQL. */
@NullMarked
package dev.holdfast.persistence.internal.sql;

import org.jspecify.annotations.NullMarked;
