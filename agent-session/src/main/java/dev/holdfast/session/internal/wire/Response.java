package dev.holdfast.session.internal.wire;

/** An answer to the gateway's call {@code id}. */
public record Response(long id, Answer answer) implements Message {}
