package dev.holdfast.operator.internal.console;

import static j2html.TagCreator.*;

import dev.holdfast.guard.attribution.Flip;
import j2html.tags.DomContent;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.IntFunction;
import java.util.stream.IntStream;

/** Damaged bytes as they were found, with the flipped bits marked. */
final class HexView {
  private static final int WINDOW = 1024;
  private static final int BYTES_IN_BITS = 32;

  private final byte[] bytes;

  /** For each damaged byte, the bits that flipped. */
  private final NavigableMap<Integer, Integer> masks = new TreeMap<>();

  private final Map<Integer, String> places = new HashMap<>();

  HexView(byte[] bytes, List<Flip> flips) {
    this.bytes = bytes;
    for (Flip flip : flips) {
      if (flip.position() >= 0 && flip.position() < bytes.length) {
        masks.merge(flip.position(), 1 << flip.bit(), (one, other) -> one | other);
        places.put(flip.position(), flip.field() + " byte " + flip.offset());
      }
    }
  }

  /** Opens at the first flip unless {@code offset} is given. */
  DomContent render(Optional<Integer> offset, IntFunction<String> link) {
    if (bytes.length == 0) {
      return section(
          h2("Evidence"),
          p("There are no bytes to show: the record is missing, or its session was erased."));
    }
    int start =
        Math.min(offset.orElse(masks.isEmpty() ? 0 : masks.firstKey()), bytes.length - 1)
            / WINDOW
            * WINDOW;
    int end = Math.min(bytes.length, start + WINDOW);
    return each(
        masks.isEmpty()
            ? Parts.NOTHING
            : section(
                h2("Flipped bits"),
                Parts.grid(
                    List.of("Where", "Written", "Found", "Offset"),
                    masks.keySet().stream().limit(BYTES_IN_BITS).toList(),
                    at ->
                        List.of(
                            Parts.foreign(places.get(at)),
                            bits(bytes[at] ^ mask(at), mask(at), "was "),
                            bits(bytes[at], mask(at), "is "),
                            a(code("%06x".formatted(at)))
                                .withHref(link.apply(at))
                                .withClass("whole"))),
                masks.size() > BYTES_IN_BITS
                    ? p(
                        "And "
                            + Parts.count(masks.size() - BYTES_IN_BITS, "more byte")
                            + ", marked below.")
                    : Parts.NOTHING),
        section(
            h2(
                text("Evidence"),
                Parts.soft(
                    " · bytes "
                        + start
                        + " to "
                        + (end - 1)
                        + " of "
                        + bytes.length
                        + ", as found")),
            masks.isEmpty()
                ? p("Which bits changed is unknown until a source supplies the original.")
                    .withClass("soft")
                : Parts.NOTHING,
            dump(start, end, 16, "wide"),
            dump(start, end, 8, "slim"),
            Parts.pager(
                Parts.linkIf(start > 0, "Earlier bytes", link.apply(start - WINDOW)),
                Parts.linkIf(end < bytes.length, "Later bytes", link.apply(end)))));
  }

  private int mask(int at) {
    return masks.getOrDefault(at, 0);
  }

  private static DomContent bits(int value, int mask, String verb) {
    return code(
        text(verb + "%02x ".formatted(value & 0xff)),
        each(
            IntStream.of(7, 6, 5, 4, 3, 2, 1, 0)
                .mapToObj(bit -> marked("" + ((value >> bit) & 1), ((mask >> bit) & 1) == 1))));
  }

  private DomContent dump(int start, int end, int width, String style) {
    List<DomContent> parts = new ArrayList<>();
    for (int row = start; row < end; row += width) {
      parts.add(Parts.soft((width > 8 ? "%06x  " : "%04x ").formatted(row)));
      for (int at = row; at < row + width; at++) {
        parts.add(at < end ? marked("%02x".formatted(bytes[at]), mask(at) != 0) : text("  "));
        parts.add(text(width > 8 && at % 8 == 7 ? "  " : " "));
      }
      for (int at = row; at < Math.min(end, row + width); at++) {
        parts.add(
            marked(
                bytes[at] >= ' ' && bytes[at] <= '~' ? String.valueOf((char) bytes[at]) : ".",
                mask(at) != 0));
      }
      parts.add(text("\n"));
    }
    return pre().with(parts).withClasses("hex", style);
  }

  private static DomContent marked(String text, boolean flipped) {
    return flipped ? mark(text) : text(text);
  }
}
