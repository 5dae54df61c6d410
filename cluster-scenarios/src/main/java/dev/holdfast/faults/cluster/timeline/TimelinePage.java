package dev.holdfast.faults.cluster.timeline;

import dev.holdfast.faults.cluster.checker.Judgement;
import dev.holdfast.faults.cluster.history.History;
import dev.holdfast.faults.cluster.history.Observation.Asked;
import dev.holdfast.faults.cluster.history.Observation.Damaged;
import dev.holdfast.faults.cluster.history.Observation.Injected;
import dev.holdfast.faults.cluster.history.Observation.Noted;
import dev.holdfast.faults.cluster.history.Observation.Sampled;
import dev.holdfast.faults.cluster.history.Observation.Seen;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Faults, repairs and the latency of every call on one time axis. The page has no script. */
public final class TimelinePage {
  private static final int LEFT = 90;
  private static final int WIDTH = 1000;
  private static final int LATENCY_HEIGHT = 250;
  private static final int PER_DECADE = 50;
  private static final int ROW = 22;

  private final StringBuilder svg = new StringBuilder();
  private final long end;

  private TimelinePage(long end) {
    this.end = end;
  }

  public static String render(String title, History history, Judgement judgement) {
    long end =
        Stream.of(
                history.all(Asked.class).stream().map(Asked::to),
                history.all(Seen.class).stream().map(Seen::to),
                history.all(Injected.class).stream().map(Injected::to),
                history.all(Sampled.class).stream().map(Sampled::to))
            .flatMap(times -> times)
            .reduce(1_000_000L, Math::max);
    TimelinePage page = new TimelinePage(end);
    int height = page.draw(history);
    String notes =
        history.all(Noted.class).stream()
            .map(note ->
                format(
                    "<tr><td>%.2f s<td>node %d<td>%s",
                    note.at() / 1e6, note.node(), escape(note.text())))
            .collect(Collectors.joining("\n"));
    return format(
"""
<!doctype html>
<html lang="en"><meta charset="utf-8"><title>%1$s</title>
<style>
body { font: 14px system-ui; max-width: 1120px; margin: 2em auto } td:not(:last-child) { padding-right: 1em; white-space: nowrap }
pre { white-space: pre-wrap } text { font-size: 12px } line { stroke: #ddd }
.turn { fill: #0072b2 } .read { fill: #009e73 } .failed { fill: #d55e00 }
.fault { fill: #cc79a7; opacity: .25 } .unfound { fill: #999 } .repair { fill: #e69f00 }
</style>
<h1>%1$s</h1><pre>%2$s</pre>
<p>Calls stand where they began: turns blue, reads green, failures red. Faults are shaded.
Damage is grey until it is quarantined, then orange until it is repaired. Hover for detail.
<svg role="img" aria-label="Timeline" viewBox="0 0 %3$d %4$d">%5$s</svg>
<table>%6$s</table></html>
""",
        escape(title), escape(judgement.toString()), LEFT + WIDTH + 30, height, page.svg, notes);
  }

  private int draw(History history) {
    List<Damaged> damages = history.all(Damaged.class);
    int bottom = LATENCY_HEIGHT + ROW * (damages.size() + 1);
    for (int millis = 1; millis <= 10_000; millis *= 10) {
      double y = height(millis * 1000L);
      svg.append(format("<line x1='%d' x2='%d' y1='%.0f' y2='%3$.0f'/>", LEFT, LEFT + WIDTH, y));
      label(0, y + 4, millis + " ms");
    }
    for (long second = 0; second * 1_000_000 <= end; second += 1 + end / 20_000_000) {
      label(x(second * 1_000_000), bottom + 16, second + " s");
    }
    for (Injected fault : history.all(Injected.class)) {
      bar("fault", fault.from(), fault.to(), 0, bottom, fault.toString());
      label(x(fault.from()) + 4, 14, fault.fault() + ", " + fault.target());
    }
    history
        .all(Asked.class)
        .forEach(ask ->
            dot(ask.failure() == null ? "turn" : "failed", ask.from(), ask.to(), ask.toString()));
    history
        .all(Seen.class)
        .forEach(read ->
            dot(
                read.failure() == null ? "read" : "failed",
                read.from(),
                read.to(),
                "read of "
                    + read.session()
                    + " through node "
                    + read.node()
                    + ": "
                    + Objects.requireNonNullElse(read.failure(), read.ended().size() + " turns")));
    int y = LATENCY_HEIGHT + ROW;
    for (Damaged damage : damages) {
      List<Sampled> samples =
          history.all(Sampled.class).stream()
              .filter(sample -> sample.session().equals(damage.session()))
              .toList();
      long repaired =
          samples.stream().filter(Sampled::restored).mapToLong(Sampled::to).min().orElse(end);
      long found =
          samples.stream()
              .filter(Sampled::quarantined)
              .mapToLong(Sampled::to)
              .min()
              .orElse(repaired);
      label(0, y + 12, damage.session());
      bar("unfound", damage.at(), found, y, ROW - 6, damage.toString());
      bar("repair", found, repaired, y, ROW - 6, damage.toString());
      y += ROW;
    }
    return bottom + ROW;
  }

  private void dot(String style, long from, long to, String detail) {
    svg.append(
        format(
            "<circle class='%s' cx='%.1f' cy='%.1f' r='2.5'><title>%s</title></circle>%n",
            style, x(from), height(to - from), escape(detail)));
  }

  private void bar(String style, long from, long to, int y, int height, String detail) {
    svg.append(
        format(
            "<rect class='%s' x='%.1f' y='%d' width='%.1f' height='%d'><title>%s</title></rect>%n",
            style, x(from), y, Math.max(2, x(to) - x(from)), height, escape(detail)));
  }

  private void label(double x, double y, String text) {
    svg.append(format("<text x='%.0f' y='%.0f'>%s</text>", x, y, escape(text)));
  }

  private double x(long time) {
    return LEFT + (double) WIDTH * time / end;
  }

  private static double height(long micros) {
    return LATENCY_HEIGHT - PER_DECADE * Math.log10(Math.max(1, micros / 1000.0));
  }

  @SuppressWarnings("AnnotateFormatMethod")
  private static String format(String pattern, Object... values) {
    return String.format(Locale.ROOT, pattern, values);
  }

  private static String escape(String text) {
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;");
  }
}
