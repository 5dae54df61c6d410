package dev.holdfast.session.internal.node;

import java.security.GeneralSecurityException;
import javax.net.ssl.KeyManager;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLSession;
import javax.net.ssl.TrustManager;
import org.apache.pekko.actor.ActorSystem;
import org.apache.pekko.remote.artery.tcp.SSLEngineProvider;
import scala.Option;

/**
 * Pekko's cluster always listens on a port. This gives that port TLS with no key and no trust, so
 * no handshake can succeed, and not even a local process can join or message a single node.
 */
public final class NoPeers implements SSLEngineProvider {
  /** Pekko calls this by reflection. */
  @SuppressWarnings("UnusedVariable")
  public NoPeers(ActorSystem system) {}

  @Override
  public SSLEngine createServerSSLEngine(String host, int port) {
    return engine(false);
  }

  @Override
  public SSLEngine createClientSSLEngine(String host, int port) {
    return engine(true);
  }

  @Override
  public Option<Throwable> verifyClientSession(String host, SSLSession session) {
    return Option.apply(new SecurityException("A single node has no peers"));
  }

  @Override
  public Option<Throwable> verifyServerSession(String host, SSLSession session) {
    return verifyClientSession(host, session);
  }

  private static SSLEngine engine(boolean client) {
    try {
      SSLContext context = SSLContext.getInstance("TLSv1.3");
      context.init(new KeyManager[0], new TrustManager[0], null);
      SSLEngine engine = context.createSSLEngine();
      engine.setUseClientMode(client);
      engine.setNeedClientAuth(true);
      return engine;
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException("Every JDK provides TLS 1.3", e);
    }
  }
}
