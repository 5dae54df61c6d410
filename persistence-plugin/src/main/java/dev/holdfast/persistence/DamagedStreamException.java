package dev.holdfast.persistence;

/** A stream is quarantined. It is usable again once it has been repaired; others are unaffected. */
public final class DamagedStreamException extends StoreException {
  private static final long serialVersionUID = 1;

  private final String streamId;
  private final String damage;

  public DamagedStreamException(String streamId, String damage) {
    super("Stream " + streamId + " is quarantined until it is repaired: " + damage);
    this.streamId = streamId;
    this.damage = damage;
  }

  public String streamId() {
    return streamId;
  }

  /** Which record, and how it is damaged. */
  public String damage() {
    return damage;
  }
}
