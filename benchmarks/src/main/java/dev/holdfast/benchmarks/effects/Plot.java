package dev.holdfast.benchmarks.effects;

import dev.holdfast.benchmarks.Comparison;
import dev.holdfast.benchmarks.Spread;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/**
 * Two lines of medians, with whiskers for their ranges. Sessions are spaced evenly; rates start at
 * 0.
 */
final class Plot {
  private static final int LEFT = 70;
  private static final int RIGHT = 550;
  private static final int TOP = 40;
  private static final int BOTTOM = 290;

  private final List<Integer> sessions;
  private final List<Comparison> points;
  private final double step;
  private final int steps;

  Plot(List<Integer> sessions, List<Comparison> points) {
    this.sessions = sessions;
    this.points = points;
    double highest =
        points.stream()
            .mapToDouble(point -> Math.max(point.ours().max(), point.baseline().max()))
            .max()
            .orElseThrow();
    double power = Math.pow(10, Math.floor(Math.log10(highest)));
    step = highest / power < 3 ? power / 2 : power;
    steps = (int) Math.ceil(highest / step);
  }

  String svg() {
    List<String> parts = new ArrayList<>();
    parts.add(
        "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 640 340' width='640' font-family='sans-serif' font-size='13'>");
    parts.add("<title>Effects per second against concurrent sessions</title>");
    parts.add("<rect width='640' height='340' fill='white'/>");
    parts.add(text(10, 22, "start", "Effects per second"));
    for (int line = 0; line <= steps; line++) {
      long y = y(line * step);
      parts.add("<path d='M" + LEFT + " " + y + "H" + RIGHT + "' stroke='#ddd'/>");
      parts.add(text(LEFT - 8, y + 4, "end", String.format(Locale.ROOT, "%,.0f", line * step)));
    }
    for (int i = 0; i < sessions.size(); i++) {
      parts.add(text(x(i), BOTTOM + 20, "middle", sessions.get(i).toString()));
    }
    parts.add(text((LEFT + RIGHT) / 2, BOTTOM + 40, "middle", "Concurrent sessions"));
    parts.add(series("Holdfast", "#0b62a4", points.stream().map(Comparison::ours).toList()));
    parts.add(series("DBOS", "#b45309", points.stream().map(Comparison::baseline).toList()));
    parts.add("</svg>\n");
    return String.join("\n", parts);
  }

  private String series(String name, String colour, List<Spread> rates) {
    StringBuilder line = new StringBuilder();
    StringBuilder whiskers = new StringBuilder();
    for (int i = 0; i < rates.size(); i++) {
      Spread rate = rates.get(i);
      line.append((i == 0 ? "M" : "L") + x(i) + " " + y(rate.median()));
      whiskers.append("M" + x(i) + " " + y(rate.min()) + "V" + y(rate.max()));
    }
    return "<g fill='%1$s'><path d='%2$s%3$s' fill='none' stroke='%1$s' stroke-width='2'/>%4$s</g>"
        .formatted(
            colour,
            line,
            whiskers,
            text(RIGHT + 8, y(rates.getLast().median()) + 4, "start", name));
  }

  private long x(int index) {
    return LEFT + (long) (RIGHT - LEFT) * index / (sessions.size() - 1);
  }

  private long y(double rate) {
    return Math.round(BOTTOM - (BOTTOM - TOP) * rate / (step * steps));
  }

  private static String text(long x, long y, String anchor, String words) {
    return "<text x='" + x + "' y='" + y + "' text-anchor='" + anchor + "'>" + words + "</text>";
  }
}
