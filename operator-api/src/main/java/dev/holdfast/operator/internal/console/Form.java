package dev.holdfast.operator.internal.console;

import dev.holdfast.operator.internal.http.Exchange;
import org.apache.pekko.http.javadsl.model.Query;

/** The fields that a browser posted. */
record Form(Query fields) {
  Form(Exchange exchange) {
    this(Query.create(exchange.body().utf8String()));
  }

  /** Empty if it is missing. */
  String text(String name) {
    return Exchange.withoutNul(name, fields.getOrElse(name, ""));
  }
}
