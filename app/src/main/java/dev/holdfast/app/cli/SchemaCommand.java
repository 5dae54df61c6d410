package dev.holdfast.app.cli;

import dev.holdfast.persistence.Store;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(
    name = "schema",
    description = "Print the DDL for the store's kind of database. Connects to nothing.")
final class SchemaCommand extends BaseCommand {
  @Mixin private final StoreOptions store = new StoreOptions();

  @Override
  public Integer call() {
    Store.schemaScript(store.settings().location()).lines().forEach(this::print);
    return Exit.FINE;
  }
}
