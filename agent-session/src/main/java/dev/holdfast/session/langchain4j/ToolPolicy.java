package dev.holdfast.session.langchain4j;

import dev.holdfast.session.Transactions;
import dev.holdfast.session.chat.ToolRules;
import dev.holdfast.session.internal.chat.ToolOptions;

/** How the calls of one tool are run. */
public final class ToolPolicy extends ToolRules<ToolPolicy> {
  private ToolPolicy(ToolOptions options) {
    super(options);
  }

  /** An effect that parks when in doubt. The default. */
  public static ToolPolicy effect() {
    return new ToolPolicy(ToolOptions.EFFECT);
  }

  /** A step, for a tool that is safe to repeat. It is never in doubt. */
  public static ToolPolicy readOnly() {
    return new ToolPolicy(ToolOptions.READ_ONLY);
  }

  /**
   * For a tool that only writes to this database, and joins its {@link Transactions#managedBy
   * managed} transaction. It runs exactly once.
   */
  public static ToolPolicy transaction(Transactions database) {
    return new ToolPolicy(ToolOptions.transaction(database));
  }

  @Override
  protected ToolPolicy with(ToolOptions changed) {
    return new ToolPolicy(changed);
  }
}
