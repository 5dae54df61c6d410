package dev.holdfast.operator.internal.console;

import static j2html.TagCreator.button;
import static j2html.TagCreator.each;
import static j2html.TagCreator.input;

import dev.holdfast.operator.admin.Views;
import dev.holdfast.operator.internal.http.Exchange;
import j2html.tags.DomContent;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.pekko.http.javadsl.model.Query;

/** The fields that a browser posted. */
record Form(Query fields) {
  /** The fields that a person types into. */
  private static final Map<String, String> TYPED =
      Map.of(
          "result", "The result that the agent gets",
          "reason", "Reason",
          "comment", "Comment",
          "keep", "Last turn to keep",
          "name", "Name of the new session",
          "folder", "Folder on this node",
          "confirm", "Confirmation");

  Form(Exchange exchange) {
    this(Query.create(exchange.body().utf8String()));
  }

  /** Empty if it is missing. */
  String text(String name) {
    return Exchange.withoutNul(name, fields.getOrElse(name, ""));
  }

  /** The same form with what was typed into it, for when its action was refused. */
  DomContent again(Visitor visitor, Action action, String target) {
    List<DomContent> content = new ArrayList<>();
    for (var field : fields.toList()) {
      String name = field.first();
      if (TYPED.containsKey(name)) {
        content.add(Parts.field(TYPED.get(name), input().withName(name).withValue(field.second())));
      } else if (!name.equals("proof") && !name.equals("once")) {
        content.add(Visitor.hidden(name, field.second()));
      }
    }
    // The button that was pressed is a hidden field by now, so this one names its choice.
    String choice =
        fields
            .get("outcome")
            .or(() -> fields.get("answer"))
            .map(value -> ": " + Views.printable(value))
            .orElse("");
    return visitor.post(action, target, each(content.stream()), button(action.caption + choice));
  }
}
