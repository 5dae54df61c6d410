package dev.holdfast.operator.internal.console;

import static j2html.TagCreator.*;

import dev.holdfast.guard.receipt.Receipt;
import dev.holdfast.operator.admin.LocalAdmin;
import dev.holdfast.operator.internal.http.Exchange;
import dev.holdfast.operator.internal.http.Problem;
import dev.holdfast.operator.internal.http.Urls;
import dev.holdfast.persistence.StoredReceipt;
import dev.holdfast.session.SessionId;
import dev.holdfast.session.SessionStatus;
import j2html.tags.DomContent;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The receipts, and one receipt with its evidence. */
record ReceiptPages(LocalAdmin admin) {
  private static final int PAGE = 25;

  Page list(Exchange exchange, StoreJobs jobs) {
    String stream = exchange.query("stream").orElse(null);
    List<StoredReceipt> found =
        admin.receipts(
            stream, exchange.number("before", 0, Long.MAX_VALUE).orElse(Long.MAX_VALUE), PAGE + 1);
    return Page.of(
        "Receipts",
        "Receipts",
        h1("Receipts"),
        StorePage.standingDamage(jobs),
        admin.sessions(SessionStatus.QUARANTINED, "", null, 1).isEmpty()
            ? Parts.NOTHING
            : p(
                    text("Some sessions are quarantined. "),
                    a("See them").withHref("sessions?status=quarantined"))
                .withClass("notice bad"),
        section(
            found.isEmpty()
                ? p("No repair has left a receipt yet.")
                : grid(found.stream().limit(PAGE).toList()),
            found.size() > PAGE
                ? Parts.pager(
                    a("Older")
                        .withHref(
                            Urls.with(
                                "receipts", "stream", stream, "before", found.get(PAGE - 1).id())))
                : Parts.NOTHING));
  }

  static DomContent grid(List<StoredReceipt> receipts) {
    return Parts.grid(
        List.of("Damage", "Session", "Outcome", "Issued"),
        receipts,
        stored ->
            List.of(
                a(Parts.foreign("#" + stored.id() + " " + brief(stored.receipt())))
                    .withHref(Urls.with("receipt", "number", stored.id())),
                stream(stored.receipt().owner()),
                outcome(stored.receipt()),
                Parts.moment(stored.receipt().issuedAt())));
  }

  /** Many flips are counted, not listed. */
  static String brief(Receipt receipt) {
    int flips = receipt.flips().size();
    return flips <= 2
        ? receipt.summary()
        : receipt.summary().replaceFirst("(?s): .*", ": " + Parts.count(flips, "flipped bit"));
  }

  Page one(Exchange exchange) {
    long number = exchange.number("number", 0, Long.MAX_VALUE - 1).orElse(0L);
    Receipt receipt =
        admin.receipts(null, number + 1, 1).stream()
            .filter(stored -> stored.id() == number)
            .findFirst()
            .orElseThrow(() -> new Problem(Problem.Kind.NOT_FOUND, "There is no receipt " + number))
            .receipt();
    return Page.of(
        "Receipts",
        "Receipt " + number,
        h1(text("Receipt " + number + " "), outcome(receipt)),
        section(
            dl(
                Parts.fact("Damage", Parts.foreign(brief(receipt))),
                Parts.fact("Belongs to", stream(receipt.owner())),
                Parts.fact(
                    "Region",
                    text(
                        Parts.words(receipt.region().regionClass())
                            + ", in "
                            + Parts.words(receipt.region().medium()))),
                Parts.fact("Source", Parts.foreign(receipt.source())),
                Parts.fact(
                    "CRC-64",
                    each(
                        text("stored "),
                        crc(receipt.storedCrc()),
                        text(", computed "),
                        crc(receipt.computedCrc()))),
                Parts.fact("Last known good", Parts.moment(receipt.lastKnownGood())),
                Parts.fact(
                    "Issued",
                    each(
                        Parts.moment(receipt.issuedAt()),
                        text(" by "),
                        Parts.foreign(receipt.node()))))),
        new HexView(receipt.evidence().bytes(), receipt.flips())
            .render(
                exchange.number("offset", 0, Integer.MAX_VALUE).map(Long::intValue),
                offset -> Urls.with("receipt", "number", number, "offset", offset)));
  }

  private static DomContent crc(@Nullable Long value) {
    return value == null ? Parts.soft("none") : code("%016x".formatted(value));
  }

  static DomContent stream(String id) {
    return SessionId.ofStream(id).map(Parts::sessionLink).orElseGet(() -> Parts.foreign(id));
  }

  static DomContent outcome(Receipt receipt) {
    return Parts.badge(
        switch (receipt.outcome()) {
          case REPAIRED, REDERIVED -> "good";
          case UNREPAIRED, DETECTED, GIVEN_UP -> "bad";
          case SET_ASIDE -> "plain";
        },
        Parts.words(receipt.outcome()));
  }
}
