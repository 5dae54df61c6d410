package dev.holdfast.operator.internal.console;

import static j2html.TagCreator.button;
import static j2html.TagCreator.div;
import static j2html.TagCreator.dl;
import static j2html.TagCreator.each;
import static j2html.TagCreator.h1;
import static j2html.TagCreator.h2;
import static j2html.TagCreator.p;
import static j2html.TagCreator.section;
import static j2html.TagCreator.text;

import dev.holdfast.persistence.concurrent.Futures;
import dev.holdfast.session.Limit;
import dev.holdfast.session.Operations;
import dev.holdfast.session.Schedule;
import dev.holdfast.session.ScheduleStatus;
import j2html.tags.DomContent;
import java.util.List;
import java.util.Locale;

/** The schedules, and the limits that calls are using. */
record SchedulesPage(Operations operations, Visitor visitor) {
  Page show() {
    List<ScheduleStatus> schedules = Futures.join(operations.schedules().list());
    List<Limit.Usage> limits = Futures.join(operations.limits());
    return Page.of(
        "Schedules",
        "Schedules and limits",
        h1("Schedules and limits"),
        schedules.isEmpty() ? section(p("No schedule is set.")) : each(schedules, this::card),
        section(
            h2("Limits in use"),
            limits.isEmpty()
                ? p("No call holds or waits for a place.")
                : Parts.grid(
                    List.of("Limit", "Taken", "Waiting"),
                    limits,
                    limit ->
                        List.of(
                            Parts.foreign(limit.key()),
                            text(limit.taken() + " of " + limit.places()),
                            text("" + limit.waiting())))));
  }

  private DomContent card(ScheduleStatus status) {
    Schedule schedule = status.schedule();
    return section(
        h2(
            Parts.foreign(status.name()),
            text(" "),
            status.paused() ? Parts.badge("warn", "paused") : Parts.NOTHING),
        dl(
            Parts.fact(
                "When",
                Parts.foreign(
                    schedule.cron() == null
                        ? "every "
                            + String.valueOf(schedule.interval())
                                .substring("PT".length())
                                .toLowerCase(Locale.ROOT)
                        : schedule.cron() + " in " + schedule.zone())),
            Parts.fact("Session", Parts.sessionLink(status.session())),
            Parts.fact(
                "Next",
                status.paused() ? text("Not while it is paused") : Parts.moment(status.next())),
            Parts.fact("Last", status.last() == null ? text("Never") : Parts.moment(status.last())),
            Parts.fact(
                "So far",
                text(
                    Parts.count(status.fired(), "firing") + ", " + status.skipped() + " skipped"))),
        div(
                press(status.paused() ? Action.RESUME_SCHEDULE : Action.PAUSE_SCHEDULE, status),
                press(Action.TRIGGER_SCHEDULE, status))
            .withClass("pager"));
  }

  private DomContent press(Action action, ScheduleStatus status) {
    return visitor.post(action, Visitor.hidden("schedule", status.name()), button(action.caption));
  }
}
