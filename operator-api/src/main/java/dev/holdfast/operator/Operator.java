package dev.holdfast.operator;

import dev.holdfast.operator.internal.http.Exchange;
import java.util.Set;

/**
 * A person or a program that uses the API or the console. Its actions are recorded under {@code
 * name}.
 */
public record Operator(String name, Set<Role> roles) {
  public Operator {
    name = Exchange.operator(name);
    roles = Set.copyOf(roles);
  }

  public boolean may(Role needed) {
    return roles.stream().anyMatch(role -> role.includes(needed));
  }
}
