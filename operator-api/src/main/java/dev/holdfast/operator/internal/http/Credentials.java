package dev.holdfast.operator.internal.http;

import com.typesafe.config.Config;
import com.typesafe.config.ConfigUtil;
import dev.holdfast.operator.Authenticator;
import dev.holdfast.operator.Operator;
import dev.holdfast.operator.Role;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.apache.pekko.http.javadsl.model.HttpRequest;
import org.jspecify.annotations.Nullable;

/** Tells who sent a request: by its token, or by asking the application. */
public final class Credentials {
  private static final String ADMINISTRATOR = "administrator";
  private static final String UNNAMED = "api";

  /** A token, and who holds it. */
  public record Holder(Token token, Identity identity) {}

  private final List<Holder> holders;
  private final @Nullable Authenticator application;

  private Credentials(List<Holder> holders, @Nullable Authenticator application) {
    this.holders = List.copyOf(holders);
    this.application = application;
  }

  public static Credentials of(Authenticator application) {
    return new Credentials(List.of(), application);
  }

  /** {@code named} is {@code holdfast.http.tokens}. */
  public static Credentials of(String administrator, Config named) {
    List<Holder> holders = new ArrayList<>();
    holders.add(
        holder(
            administrator,
            new Operator(ADMINISTRATOR, Set.of(Role.ADMINISTER)),
            named.root().isEmpty() ? Identity.Naming.TYPED : Identity.Naming.BOTH));
    for (String name : new TreeSet<>(named.root().keySet())) {
      try {
        Config entry = named.getConfig(ConfigUtil.quoteString(name));
        String secret = entry.getString("secret").strip();
        if (name.equals(ADMINISTRATOR)
            || holders.stream().anyMatch(other -> other.token.is(secret))) {
          throw new IllegalArgumentException("Each token needs a name and a secret of its own");
        }
        holders.add(
            holder(
                secret,
                new Operator(name, roles(entry.getStringList("roles"))),
                Identity.Naming.OWN));
      } catch (IllegalArgumentException | com.typesafe.config.ConfigException e) {
        throw new IllegalArgumentException(
            "holdfast.http.tokens." + name + ": " + e.getMessage(), e);
      }
    }
    return new Credentials(holders, null);
  }

  private static Holder holder(String secret, Operator operator, Identity.Naming naming) {
    Token token = new Token(secret);
    return new Holder(token, new Identity(operator, naming, UNNAMED, token.sign("form")));
  }

  private static Set<Role> roles(List<String> labels) {
    Map<String, Role> known = new LinkedHashMap<>();
    Stream.of(Role.values()).forEach(role -> known.put(role.label(), role));
    if (labels.isEmpty() || !known.keySet().containsAll(labels)) {
      throw new IllegalArgumentException("Its roles must be one or more of " + known.keySet());
    }
    known.keySet().retainAll(labels);
    return Set.copyOf(known.values());
  }

  /** Empty if the application identifies operators. */
  public List<Holder> holders() {
    return holders;
  }

  /**
   * The application's operators have no proof. Their forms rely on the refusal of other sites'
   * requests.
   */
  public Optional<Identity> identify(HttpRequest request) {
    return application != null
        ? application
            .identify(request)
            .map(operator -> new Identity(operator, Identity.Naming.OWN, UNNAMED, ""))
        : holders.stream()
            .filter(holder -> holder.token.isCarriedBy(request))
            .map(Holder::identity)
            .findFirst();
  }

  public Problem refusal(HttpRequest request) {
    String why;
    if (application != null) {
      why = "The application did not identify you. Sign in to it first.";
    } else if (request.getHeader("Authorization").isPresent()) {
      why = "The token is not this node's";
    } else {
      why = "Send the node's token as Authorization: Bearer TOKEN";
    }
    return new Problem(Problem.Kind.UNAUTHORIZED, why);
  }
}
