package dev.holdfast.operator.internal.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.security.GeneralSecurityException;
import java.security.MessageDigest;
import java.util.HexFormat;
import java.util.regex.Pattern;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;
import org.apache.pekko.http.javadsl.model.HttpRequest;

/** An operator's secret. */
public final class Token {
  private static final Pattern SHAPE = Pattern.compile("[\\w.~+/-]{16,512}={0,2}");
  private static final String SCHEME = "Bearer ";
  private static final String HMAC = "HmacSHA256";

  private final String secret;

  public Token(String secret) {
    if (!SHAPE.matcher(secret).matches()) {
      throw new IllegalArgumentException(
          "A token has 16 to 512 characters: letters, digits and . _ ~ + / -");
    }
    this.secret = secret;
  }

  /** The value of an {@code Authorization} header. */
  public String header() {
    return SCHEME + secret;
  }

  public boolean is(String candidate) {
    return same(candidate, secret);
  }

  public boolean isCarriedBy(HttpRequest request) {
    return request
        .getHeader("Authorization")
        .map(header -> header.value())
        .filter(value ->
            value.regionMatches(true, 0, SCHEME, 0, SCHEME.length())
                && is(value.substring(SCHEME.length())))
        .isPresent();
  }

  /** Something that only a holder of the token can make of {@code text}. */
  public String sign(String text) {
    try {
      Mac mac = Mac.getInstance(HMAC);
      mac.init(new SecretKeySpec(secret.getBytes(UTF_8), HMAC));
      return HexFormat.of().formatHex(mac.doFinal(text.getBytes(UTF_8)));
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException("Every JDK provides " + HMAC, e);
    }
  }

  public boolean signed(String text, String signature) {
    return same(signature, sign(text));
  }

  private static boolean same(String given, String expected) {
    return MessageDigest.isEqual(given.getBytes(UTF_8), expected.getBytes(UTF_8));
  }
}
