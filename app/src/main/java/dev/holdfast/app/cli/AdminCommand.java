package dev.holdfast.app.cli;

import dev.holdfast.app.transcript.Playback;
import dev.holdfast.guard.receipt.Receipt;
import dev.holdfast.operator.admin.Admin;
import dev.holdfast.operator.admin.LocalAdmin;
import dev.holdfast.operator.client.RemoteAdmin;
import dev.holdfast.persistence.Access;
import dev.holdfast.persistence.Store;
import dev.holdfast.session.EmbeddedHoldfast;
import dev.holdfast.session.SessionException;
import dev.holdfast.session.SessionId;
import dev.holdfast.session.SessionStatus;
import dev.holdfast.session.archive.SessionSummary;
import java.net.URI;
import java.util.List;
import java.util.Locale;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** A command that works on an existing store. */
abstract class AdminCommand extends BaseCommand {
  /** What a command needs of the store. */
  enum Need {
    READ,
    WRITE,
    /** To act on a session, through a node that lasts as long as the command. */
    NODE
  }

  @Mixin final StoreOptions store = new StoreOptions();

  @Option(names = "--json", description = "Print JSON, one value a line.")
  boolean json;

  @Option(
      names = "--node",
      paramLabel = "URL",
      description = "Work through a running node, in place of opening the store.")
  private @Nullable URI nodeUrl;

  @Mixin final TokenOptions token = new TokenOptions();

  private final Need need;

  AdminCommand(Need need) {
    this.need = need;
  }

  abstract int run(Admin admin);

  @Override
  public final Integer call() {
    try (Admin admin = open()) {
      return run(admin);
    }
  }

  private Admin open() {
    if (nodeUrl != null) {
      if (store.isGiven()) {
        throw new IllegalArgumentException(
            "A node has its own store, so --node goes without --store, --mirror and --config");
      }
      return new RemoteAdmin(nodeUrl, token.read(), System.getProperty("user.name"));
    }
    if (need != Need.NODE) {
      return LocalAdmin.on(
          Store.open(store.settings(), need == Need.READ ? Access.READ : Access.WRITE));
    }
    // A node would create a store that does not exist.
    Store.open(store.settings(), Access.READ).close();
    EmbeddedHoldfast node =
        store.startNode("holdfast { repair.enabled = off, sessions.ask-timeout = 30s }");
    return LocalAdmin.on(node.holdfast().operations(), node::close);
  }

  /** A session by its id, or a conversation by the id that it had in its file. */
  static SessionId sessionNamed(Admin admin, String text) {
    Stream<String> candidates = Stream.of(text, Playback.AGENT + "/" + text);
    return candidates
        .flatMap(id -> SessionId.ofStream(SessionId.STREAM_PREFIX + id).stream())
        .filter(id -> admin.find(id).isPresent())
        .findFirst()
        .orElseThrow(() -> new SessionException.NotFound("There is no session " + text));
  }

  /** The stream of a session, or else the persistence id as it was given. */
  static String streamNamed(Admin admin, String text) {
    try {
      return sessionNamed(admin, text).streamId();
    } catch (SessionException.NotFound e) {
      return text;
    }
  }

  static void forEachSession(
      Admin admin,
      @Nullable SessionStatus status,
      String prefix,
      Consumer<SessionSummary> visitor) {
    for (List<SessionSummary> page = admin.sessions(status, prefix, null, 500);
        !page.isEmpty();
        page = admin.sessions(status, prefix, page.getLast().id(), 500)) {
      page.forEach(visitor);
    }
  }

  /** Prints {@code value} as JSON if that was asked for, and otherwise the text. */
  final void report(Object value, Supplier<String> text) {
    if (json) {
      printJson(value);
    } else {
      print(text.get());
    }
  }

  static String describe(Receipt receipt) {
    String owner =
        SessionId.ofStream(receipt.owner()).map(SessionId::toString).orElse(receipt.owner());
    return owner
        + "  "
        + receipt.summary()
        + "  ["
        + receipt.outcome().name().toLowerCase(Locale.ROOT).replace('_', ' ')
        + ": "
        + receipt.source()
        + "]";
  }
}
