package dev.holdfast.session;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.grpc.CallOptions;
import io.grpc.InsecureServerCredentials;
import io.grpc.ManagedChannel;
import io.grpc.ManagedChannelBuilder;
import io.grpc.MethodDescriptor;
import io.grpc.Server;
import io.grpc.ServerServiceDefinition;
import io.grpc.Status;
import io.grpc.netty.shaded.io.grpc.netty.NettyServerBuilder;
import io.grpc.stub.ClientCalls;
import io.grpc.stub.ServerCalls;
import io.grpc.stub.StreamObserver;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;

/** A real gRPC server that pays and then fails as it is told, and its client. */
final class GrpcPayments implements AutoCloseable {
  static final List<String> FAULTS =
      List.of(
          "silence",
          "INTERNAL",
          "UNAVAILABLE",
          "ABORTED",
          "RESOURCE_EXHAUSTED",
          "throw",
          "no-answer",
          "unparsable");

  private static final MethodDescriptor<String, String> PAY =
      MethodDescriptor.newBuilder(new Text(), new Text())
          .setType(MethodDescriptor.MethodType.UNARY)
          .setFullMethodName("Bank/Pay")
          .build();

  final List<String> paid = new CopyOnWriteArrayList<>();
  private final Server server;

  GrpcPayments() throws IOException {
    server =
        NettyServerBuilder.forAddress(
                new InetSocketAddress(InetAddress.getLoopbackAddress(), 0),
                InsecureServerCredentials.create())
            .addService(
                ServerServiceDefinition.builder("Bank")
                    .addMethod(PAY, ServerCalls.asyncUnaryCall(this::serve))
                    .build())
            .build()
            .start();
  }

  int port() {
    return server.getPort();
  }

  static String pay(int port, String fault, String order, Duration timeout) {
    ManagedChannel channel =
        ManagedChannelBuilder.forAddress("127.0.0.1", port).usePlaintext().disableRetry().build();
    try {
      return ClientCalls.blockingUnaryCall(
          channel,
          PAY,
          CallOptions.DEFAULT.withDeadlineAfter(timeout.toMillis(), TimeUnit.MILLISECONDS),
          fault + "/" + order);
    } finally {
      channel.shutdownNow();
    }
  }

  private void serve(String request, StreamObserver<String> answer) {
    String[] parts = request.split("/", -1);
    if (parts[0].equals("400")) {
      answer.onError(Status.INVALID_ARGUMENT.asException());
      return;
    }
    paid.add(parts[1]);
    switch (parts[0]) {
      case "silence" -> {}
      case "throw" -> throw new IllegalStateException("A bug after the payment");
      case "no-answer" -> answer.onCompleted();
      case "200", "unparsable" -> {
        answer.onNext(parts[0].equals("200") ? "paid" : "?");
        answer.onCompleted();
      }
      default -> answer.onError(Status.Code.valueOf(parts[0]).toStatus().asException());
    }
  }

  @Override
  public void close() {
    server.shutdownNow();
  }

  private static final class Text implements MethodDescriptor.Marshaller<String> {
    @Override
    public InputStream stream(String value) {
      return new ByteArrayInputStream(value.getBytes(UTF_8));
    }

    @Override
    public String parse(InputStream stream) {
      try {
        String text = new String(stream.readAllBytes(), UTF_8);
        if (text.equals("?")) {
          throw new IOException("Not a receipt");
        }
        return text;
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
  }
}
