package dev.holdfast.persistence.spi;

import dev.holdfast.persistence.StreamStatus;

/**
 * An event that brings its own sequence number. Its actor can therefore let other threads append to
 * its stream between its own writes. Persist one at a time.
 */
public interface NumberedEvent extends StreamStatus.Carrier {
  long sequence();
}
