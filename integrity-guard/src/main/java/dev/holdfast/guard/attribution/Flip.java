package dev.holdfast.guard.attribution;

/**
 * One changed bit.
 *
 * @param field the field that holds it
 * @param offset the byte within that field
 * @param bit the bit within that byte, 0 being the lowest
 * @param position the byte within the whole record, and so within a receipt's evidence
 */
public record Flip(String field, int offset, int bit, int position) {
  @Override
  public String toString() {
    return field + " byte " + offset + " bit " + bit;
  }
}
