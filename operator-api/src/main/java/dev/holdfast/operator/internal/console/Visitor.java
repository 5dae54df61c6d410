package dev.holdfast.operator.internal.console;

import static j2html.TagCreator.form;
import static j2html.TagCreator.input;
import static j2html.TagCreator.p;

import dev.holdfast.operator.internal.http.Identity;
import dev.holdfast.operator.internal.http.Urls;
import dev.holdfast.session.SessionId;
import j2html.tags.DomContent;
import java.util.UUID;

/** An operator who has signed in, and the forms that they may use. */
record Visitor(Identity identity) {
  boolean may(Action action) {
    return identity.operator().may(action.role);
  }

  DomContent post(Action action, DomContent... content) {
    return post(action, action.path(), content);
  }

  DomContent post(Action action, SessionId id, DomContent... content) {
    return post(action, Urls.with(action.path(), "id", id), content);
  }

  /**
   * Nothing, if they lack the role. {@code once} lets a second click be told from a second form.
   */
  DomContent post(Action action, String target, DomContent... content) {
    return may(action)
        ? form(hidden("proof", identity.proof()), hidden("once", UUID.randomUUID()))
            .with(content)
            .withMethod("post")
            .withAction(target)
            .withClass("row")
        : Parts.NOTHING;
  }

  /** Says why a card has no buttons, if it has none. */
  DomContent unless(Action action) {
    return may(action)
        ? Parts.NOTHING
        : p("This takes someone with the role " + action.role.label() + ".").withClass("soft");
  }

  static DomContent hidden(String name, Object value) {
    return input().withType("hidden").withName(name).withValue(value.toString());
  }
}
