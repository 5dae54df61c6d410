package dev.holdfast.operator.internal.console;

import static j2html.TagCreator.*;
import static j2html.TagCreator.button;

import com.fasterxml.jackson.databind.JsonNode;
import dev.holdfast.operator.admin.Views;
import dev.holdfast.operator.internal.http.Urls;
import dev.holdfast.session.SessionId;
import dev.holdfast.session.SessionStatus;
import j2html.tags.DomContent;
import j2html.tags.specialized.InputTag;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.List;
import java.util.Locale;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Pieces that several pages use. j2html escapes all text. */
final class Parts {
  static final DomContent NOTHING = text("");

  /** Enter in a field presses a form's first button. With this one first, it does nothing. */
  static final DomContent NO_DEFAULT_BUTTON = button().isDisabled().attr("hidden");

  private static final DateTimeFormatter TIME =
      DateTimeFormatter.ofPattern("uuuu-MM-dd HH:mm:ss 'UTC'", Locale.ROOT)
          .withZone(ZoneOffset.UTC);

  private Parts() {}

  static String tone(SessionStatus status) {
    return switch (status) {
      case QUARANTINED -> "bad";
      case IN_DOUBT, DIVERGED, STUCK -> "warn";
      case AWAITING_APPROVAL -> "ask";
      case RUNNING -> "good";
      case IDLE, WAITING, ERASED -> "plain";
    };
  }

  static DomContent badge(SessionStatus status) {
    return badge(tone(status), words(status));
  }

  static DomContent badge(String tone, String text) {
    return span(text).withClasses("badge", tone);
  }

  static DomContent notice(String tone, String text) {
    return p(text).withClasses("notice", tone).attr("role", "status");
  }

  static String words(Enum<?> value) {
    return value.name().toLowerCase(Locale.ROOT).replace('_', ' ');
  }

  static String capital(String text) {
    return text.substring(0, 1).toUpperCase(Locale.ROOT) + text.substring(1);
  }

  static String count(long number, String noun) {
    return String.format(Locale.ROOT, "%,d %s%s", number, noun, number == 1 ? "" : "s");
  }

  /** Text from a user or a store, with control and direction characters made visible. */
  static DomContent foreign(@Nullable Object value) {
    return text(value == null ? "" : Views.printable(value.toString()));
  }

  static DomContent sessionLink(SessionId id) {
    return a(foreign(id)).withHref(Urls.with("session", "id", id));
  }

  static DomContent moment(@Nullable Instant instant) {
    return instant == null || instant.equals(Instant.EPOCH)
        ? soft("unknown")
        : time(TIME.format(instant)).attr("datetime", instant.toString());
  }

  static DomContent soft(String text) {
    return span(text).withClass("soft");
  }

  /** A string as its text, and anything else as JSON, cut after {@code maxChars}. */
  static DomContent value(JsonNode json, int maxChars) {
    String whole = json.isTextual() ? json.asText() : json.toString();
    if (json.isContainerNode() && whole.length() > 100) {
      whole = json.toPrettyString();
    }
    String shown = printableLines(whole.substring(0, Math.min(whole.length(), maxChars)));
    return pre(
        text(shown),
        whole.length() > maxChars
            ? soft(" … and " + count(whole.length() - maxChars, "more character"))
            : NOTHING);
  }

  static String printableLines(String text) {
    return text.replace("\t", "    ")
        .lines()
        .map(Views::printable)
        .collect(Collectors.joining("\n"));
  }

  /** How long ago, with the moment itself as its title. */
  static DomContent age(Instant instant) {
    Duration age = Duration.between(instant, Instant.now());
    String words;
    if (instant.equals(Instant.EPOCH)) {
      return moment(instant);
    } else if (age.toMinutes() < 2) {
      words = count(Math.max(0, age.toSeconds()), "second");
    } else if (age.toHours() < 2) {
      words = count(age.toMinutes(), "minute");
    } else {
      words = age.toDays() < 2 ? count(age.toHours(), "hour") : count(age.toDays(), "day");
    }
    return time(words + " ago")
        .attr("datetime", instant.toString())
        .withTitle(TIME.format(instant));
  }

  static DomContent fact(String name, DomContent content) {
    return each(dt(name), dd(content));
  }

  static DomContent field(String caption, String name) {
    return field(caption, input().withName(name));
  }

  static DomContent field(String caption, InputTag input) {
    return label(text(caption), input.attr("autocomplete", "off"));
  }

  static <T> DomContent grid(
      List<String> headings, List<T> rows, Function<T, List<DomContent>> cells) {
    return table(
        thead(tr(each(headings, heading -> th(heading)))),
        tbody(each(rows, row -> tr(each(cells.apply(row), cell -> td(cell))))));
  }

  static DomContent pager(DomContent... links) {
    return div(links).withClass("pager");
  }

  static DomContent linkIf(boolean shown, String text, String target) {
    return shown ? a(text).withHref(target) : NOTHING;
  }
}
