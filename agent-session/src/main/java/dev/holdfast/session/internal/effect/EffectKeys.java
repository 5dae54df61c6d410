package dev.holdfast.session.internal.effect;

import dev.holdfast.guard.seal.FieldWriter;
import dev.holdfast.guard.seal.Hash;
import dev.holdfast.session.internal.json.Json;

/** Idempotency keys. Two identical calls are two effects, because their positions differ. */
public final class EffectKeys {
  private EffectKeys() {}

  /** SHA-256 over store id, session, turn, position, name and arguments, each length-prefixed. */
  public static String of(
      String storeId, String session, long turn, String position, String name, Json arguments) {
    return Hash.of(
            new FieldWriter(256 + arguments.size())
                .text(storeId)
                .text(session)
                .number(turn)
                .text(position)
                .text(name)
                .bytes(arguments.read())
                .toBytes())
        .toString();
  }

  /** Equal for effects that do the same, wherever in a session they stand. */
  static String fingerprint(String name, Json arguments) {
    return of("", "", 0, "", name, arguments);
  }
}
