package dev.holdfast.operator.internal.console;

import static j2html.TagCreator.form;
import static j2html.TagCreator.input;

import dev.holdfast.operator.internal.http.Urls;
import dev.holdfast.session.SessionId;
import j2html.tags.DomContent;
import j2html.tags.specialized.FormTag;

/**
 * An operator who has signed in. {@code proof} goes into each of their forms, where another site
 * cannot know it.
 */
record Visitor(String name, String proof) {
  FormTag post(String action, DomContent... content) {
    return form(hidden("proof", proof))
        .with(content)
        .withMethod("post")
        .withAction(action)
        .withClass("row");
  }

  FormTag post(String action, SessionId id, DomContent... content) {
    return post(Urls.with(action, "id", id), content);
  }

  static DomContent hidden(String name, Object value) {
    return input().withType("hidden").withName(name).withValue(value.toString());
  }
}
