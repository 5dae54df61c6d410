package dev.holdfast.operator.internal.console;

import j2html.tags.DomContent;
import java.util.List;

/** What goes inside the frame. {@code section} names the menu entry that it belongs to. */
record Page(String section, String title, List<DomContent> content, boolean refreshes) {
  static Page of(String section, String title, DomContent... content) {
    return new Page(section, title, List.of(content), false);
  }

  /** The browser loads it again every few seconds. Not for a page with a form being filled in. */
  Page refreshing(boolean on) {
    return new Page(section, title, content, on);
  }
}
