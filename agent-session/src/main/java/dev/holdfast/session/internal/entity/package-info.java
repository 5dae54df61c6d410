/** The session actor: a thin shell that commits what turns and operators decide. */
@NullMarked
package dev.holdfast.session.internal.entity;

import org.jspecify.annotations.NullMarked;
