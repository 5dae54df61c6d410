/** What an operator asks of a store, in terms that can be printed or sent as JSON. */
@NullMarked
package dev.holdfast.operator.admin;

import org.jspecify.annotations.NullMarked;
