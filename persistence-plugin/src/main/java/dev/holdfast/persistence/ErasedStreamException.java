package dev.holdfast.persistence;

/** The stream was erased, and its id cannot be used again. */
public final class ErasedStreamException extends StoreException {
  private static final long serialVersionUID = 1;

  public ErasedStreamException(String streamId) {
    super("Stream " + streamId + " was erased, and its id cannot be used again");
  }
}
