package dev.holdfast.persistence;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The result of making a store anew from a copy.
 *
 * @param damaged the streams that are damaged in the copy, and are now quarantined
 * @param movedTo where the old file or tables are; null if there were none
 */
public record RebuildReport(
    long streams, long events, List<String> damaged, @Nullable String movedTo) {}
