package dev.holdfast.app.cli;

import dev.holdfast.persistence.Store;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(
    name = "encrypt",
    description =
        "Encrypt a store and its mirror in place, with HOLDFAST_ENCRYPTION_KEY. Stop its nodes first.")
final class EncryptCommand extends BaseCommand {
  @Mixin private final StoreOptions store = new StoreOptions();

  @Override
  public Integer call() {
    long streams =
        withProgress("Encrypting", -1, progress -> Store.encrypt(store.settings(), progress));
    print(
        "The store is encrypted ("
            + count(streams, "stream")
            + " rewritten). Its earlier backups are not: make a new one, and delete those.");
    return Exit.FINE;
  }
}
