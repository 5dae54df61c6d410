package dev.holdfast.session;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/**
 * A payment service on loopback that pays, and then answers in the way that the request's path
 * names.
 */
final class FaultyReceiver implements AutoCloseable {
  static final List<String> HTTP_1_FAULTS =
      List.of(
          "500",
          "502",
          "503",
          "504",
          "408",
          "409",
          "unparsable",
          "close",
          "reset",
          "cut-headers",
          "cut-body",
          "silence");
  static final List<String> HTTP_2_FAULTS =
      List.of(
          "500",
          "502",
          "503",
          "504",
          "408",
          "409",
          "unparsable",
          "close",
          "reset",
          "cut-body",
          "silence",
          "rst-stream",
          "goaway");

  private static final String RECEIPT = "{\"id\":\"paid\"}";

  /** The order of each payment that was made. */
  final List<String> paid = new CopyOnWriteArrayList<>();

  private final ServerSocket server = new ServerSocket(0, 200, InetAddress.getLoopbackAddress());
  private final ExecutorService threads = Executors.newCachedThreadPool();

  FaultyReceiver() throws IOException {
    threads.execute(() -> {
      try {
        while (true) {
          Socket socket = server.accept();
          threads.execute(() -> serve(socket));
        }
      } catch (IOException closed) {
        threads.shutdownNow();
      }
    });
  }

  int port() {
    return server.getLocalPort();
  }

  /** A path is {@code /FAULT/ORDER}. A 4xx that turns the request away pays nothing. */
  private void serve(Socket socket) {
    try (socket) {
      BufferedReader in = new BufferedReader(new InputStreamReader(socket.getInputStream(), UTF_8));
      String[] path = in.readLine().split(" ", -1)[1].split("/", -1);
      boolean upgrade = false;
      for (String header = in.readLine(); !header.isEmpty(); header = in.readLine()) {
        upgrade |= header.equalsIgnoreCase("Upgrade: h2c");
      }
      String fault = path[1];
      if (!fault.equals("400") && !fault.equals("429")) {
        paid.add(path[2]);
      }
      if (fault.equals("reset")) {
        socket.setSoLinger(true, 0);
      } else if (!fault.equals("close")) {
        if (!fault.equals("silence")) {
          socket.getOutputStream().write(upgrade ? http2(fault) : http1(fault).getBytes(UTF_8));
          if (!upgrade || fault.equals("cut-body") || fault.equals("goaway")) {
            socket.shutdownOutput();
          }
        }
        socket.setSoTimeout(30_000);
        socket.getInputStream().transferTo(java.io.OutputStream.nullOutputStream());
      }
    } catch (IOException e) {
      // The client has given up, which is what most of these faults are for.
    }
  }

  private static String status(String fault) {
    return fault.matches("\\d+") ? fault : "200";
  }

  private static String body(String fault) {
    return fault.equals("unparsable") ? "<html>Thank you</html>" : RECEIPT;
  }

  private static String http1(String fault) {
    String whole =
        "HTTP/1.1 "
            + status(fault)
            + " Status\r\nContent-Type: application/json\r\nConnection: close\r\n"
            + (fault.equals("429") ? "Retry-After: 600\r\n" : "")
            + "Content-Length: "
            + body(fault).length()
            + "\r\n\r\n"
            + body(fault);
    return fault.equals("cut-headers")
        ? whole.substring(0, 25)
        : fault.equals("cut-body") ? whole.substring(0, whole.length() - 5) : whole;
  }

  /** The frames of RFC 9113 that answer stream 1, after the upgrade. */
  private static byte[] http2(String fault) {
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    out.writeBytes(
        "HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: h2c\r\n\r\n"
            .getBytes(UTF_8));
    out.writeBytes(frame(4, 0, 0, new byte[0]));
    if (fault.equals("rst-stream")) {
      out.writeBytes(frame(3, 0, 1, ByteBuffer.allocate(4).putInt(2).array()));
    } else if (fault.equals("goaway")) {
      out.writeBytes(frame(7, 0, 0, ByteBuffer.allocate(8).putInt(1).putInt(2).array()));
    } else {
      out.writeBytes(frame(1, 4, 1, ("\b\3" + status(fault)).getBytes(UTF_8)));
      out.writeBytes(frame(0, fault.equals("cut-body") ? 0 : 1, 1, body(fault).getBytes(UTF_8)));
    }
    return out.toByteArray();
  }

  private static byte[] frame(int type, int flags, int stream, byte[] payload) {
    return ByteBuffer.allocate(9 + payload.length)
        .putInt(payload.length << 8 | type)
        .put((byte) flags)
        .putInt(stream)
        .put(payload)
        .array();
  }

  @Override
  public void close() throws IOException {
    server.close();
  }
}
