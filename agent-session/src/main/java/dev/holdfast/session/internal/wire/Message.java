package dev.holdfast.session.internal.wire;

/** Anything sent to a session or a gateway. Only a {@link Fragment} ever leaves its node. */
public interface Message {}
