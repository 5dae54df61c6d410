package dev.holdfast.persistence;

/** Another writer has appended to the stream. This writer's events were not stored. */
public final class StreamConflictException extends StoreException {
  private static final long serialVersionUID = 1;

  public StreamConflictException(String streamId, long attempted, long stored) {
    super(
        "Stream "
            + streamId
            + " is at event "
            + stored
            + ", so event "
            + attempted
            + " cannot follow: it has another writer. Recover it again.");
  }
}
