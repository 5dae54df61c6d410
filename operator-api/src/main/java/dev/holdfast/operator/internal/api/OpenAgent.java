package dev.holdfast.operator.internal.api;

import dev.holdfast.session.JsonValues;
import dev.holdfast.session.Sessions;
import java.lang.reflect.Type;

/** An agent that takes turns over HTTP. */
public record OpenAgent<I>(Type requestType, Sessions<I, ?> sessions, JsonValues values) {}
