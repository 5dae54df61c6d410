package dev.holdfast.operator.internal.http;

import dev.holdfast.operator.Operator;
import dev.holdfast.operator.Role;
import java.util.List;
import java.util.stream.Collectors;

/**
 * Who sent a request.
 *
 * @param typed the name that the sender gave, which nothing vouches for
 * @param proof goes into each of their forms, where another site cannot know it
 */
public record Identity(Operator operator, Naming naming, String typed, String proof) {
  /** Which name an action is recorded under. */
  public enum Naming {
    OWN,
    /** The administrator's token, when it is the only one. */
    TYPED,
    /** The administrator's token among named ones, whose holders it must not pass for. */
    BOTH
  }

  public String name() {
    return switch (naming) {
      case OWN -> operator.name();
      case TYPED -> typed;
      case BOTH -> operator.name() + " (" + typed + ")";
    };
  }

  public Identity calling(String name) {
    return new Identity(operator, naming, Exchange.operator(name), proof);
  }

  public Identity withProof(String newProof) {
    return new Identity(operator, naming, typed, newProof);
  }

  /** Refuses unless it has one of {@code roles}. */
  public void require(List<Role> roles) {
    if (roles.stream().noneMatch(operator::may)) {
      throw new Problem(
          Problem.Kind.FORBIDDEN,
          "This needs the role "
              + roles.stream().map(Role::label).collect(Collectors.joining(" or "))
              + ", which "
              + operator.name()
              + " does not have");
    }
  }
}
