package dev.holdfast.operator.internal.console;

import static j2html.TagCreator.dd;
import static j2html.TagCreator.div;
import static j2html.TagCreator.dl;
import static j2html.TagCreator.dt;
import static j2html.TagCreator.each;
import static j2html.TagCreator.li;
import static j2html.TagCreator.ol;
import static j2html.TagCreator.text;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import dev.holdfast.operator.admin.Views;
import j2html.tags.DomContent;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;

/**
 * A value for a person to read: text as text, objects as names and values, and no JSON punctuation.
 */
final class ValueView {
  private static final int MAX_DEPTH = 6;

  private int charsLeft;
  private boolean cut;

  private ValueView(int maxChars) {
    charsLeft = maxChars;
  }

  static DomContent of(JsonNode value, int maxChars) {
    if (value.isNull() || (value.isTextual() && value.asText().isEmpty())) {
      return Parts.NOTHING;
    }
    ValueView view = new ValueView(maxChars);
    DomContent shown = view.show(unwrapped(value), 0);
    return div(shown, view.cut ? Parts.soft("… and more in its record") : Parts.NOTHING)
        .withClass("value");
  }

  /** A chat's tools take and give their JSON inside a string. */
  private static JsonNode unwrapped(JsonNode value) {
    try {
      return value.isTextual() && value.asText().matches("(?s)\\s*[{\\[].*")
          ? Views.JSON
              .reader()
              .with(JsonParser.Feature.STRICT_DUPLICATE_DETECTION)
              .readTree(value.asText())
          : value;
    } catch (JsonProcessingException e) {
      return value;
    }
  }

  private DomContent show(JsonNode value, int depth) {
    if (value.isEmpty() || depth == MAX_DEPTH) {
      return words(value.isTextual() ? value.asText() : value.toString());
    }
    List<DomContent> parts = new ArrayList<>();
    Iterator<String> names = value.fieldNames();
    for (JsonNode part : value) {
      if (charsLeft <= 0) {
        cut = true;
        break;
      }
      parts.add(
          value.isObject()
              ? each(dt(words(names.next())), dd(show(part, depth + 1)))
              : li(show(part, depth + 1)));
    }
    return value.isObject() ? dl().with(parts) : ol().with(parts);
  }

  private DomContent words(String whole) {
    int shown = Math.clamp(charsLeft, 0, whole.length());
    cut |= shown < whole.length();
    // An element takes room too, however short it is.
    charsLeft -= shown + 8;
    return text(Parts.printableLines(whole.substring(0, shown)));
  }
}
