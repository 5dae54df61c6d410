package dev.holdfast.operator.internal.console;

import j2html.tags.DomContent;
import java.util.List;

/** What goes inside the frame. {@code section} names the menu entry that it belongs to. */
record Page(String section, String title, List<DomContent> content, int refreshSeconds) {
  static Page of(String section, String title, DomContent... content) {
    return new Page(section, title, List.of(content), 0);
  }

  /**
   * The browser loads it again after this long, or with 0 never. Not for a page with a form being
   * filled in.
   */
  Page refreshing(int seconds) {
    return new Page(section, title, content, seconds);
  }
}
