package dev.holdfast.operator;

import java.util.Map;
import java.util.regex.Pattern;

/** Posts the console's forms as a browser would. */
record Forms(Caller caller, String proof) {
  static Forms signIn(Shop shop, String token, String name) {
    Caller stranger = new Caller(shop.url, Map.of());
    String cookie =
        stranger
            .post("/console/sign-in", "operator=" + name + "&token=" + token)
            .headers()
            .firstValue("Set-Cookie")
            .orElseThrow();
    Caller caller = stranger.with("Cookie", cookie.substring(0, cookie.indexOf(';')));
    return new Forms(
        caller,
        Pattern.compile("name=\"proof\" value=\"(\\w+)\"")
            .matcher(caller.get("/console/").text())
            .results()
            .findFirst()
            .orElseThrow()
            .group(1));
  }

  Caller.Reply post(String action, String fields) {
    return caller.post("/console/" + action, fields + "&proof=" + proof);
  }
}
