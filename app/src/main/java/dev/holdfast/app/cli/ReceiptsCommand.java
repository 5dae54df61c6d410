package dev.holdfast.app.cli;

import dev.holdfast.guard.receipt.Receipt;
import dev.holdfast.operator.admin.Admin;
import dev.holdfast.persistence.StoredReceipt;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(
    name = "receipts",
    description = "List receipts, newest first. With --json, their evidence too.")
final class ReceiptsCommand extends AdminCommand {
  private static final int PAGE = 50;

  @Parameters(
      arity = "0..1",
      paramLabel = "ID",
      description = "Only those of this session or stream.")
  private @Nullable String owner;

  ReceiptsCommand() {
    super(Need.READ);
  }

  @Override
  int run(Admin admin) {
    String streamId = owner == null ? null : streamNamed(admin, owner);
    List<StoredReceipt> page = admin.receipts(streamId, Long.MAX_VALUE, PAGE);
    if (page.isEmpty() && !json) {
      print("No receipts.");
    }
    for (; !page.isEmpty(); page = admin.receipts(streamId, page.getLast().id(), PAGE)) {
      page.forEach(stored ->
          report(
              stored,
              () -> {
                Receipt receipt = stored.receipt();
                return "#"
                    + stored.id()
                    + "  "
                    + receipt.issuedAt()
                    + "  "
                    + describe(receipt)
                    + (receipt.lastKnownGood() == null
                        ? ""
                        : "  last known good " + receipt.lastKnownGood());
              }));
    }
    return Exit.FINE;
  }
}
