package dev.holdfast.session;

import java.io.Serializable;

/** An operator's answer to a request for approval. */
public record Approval(boolean approved, String operator, String comment) implements Serializable {}
