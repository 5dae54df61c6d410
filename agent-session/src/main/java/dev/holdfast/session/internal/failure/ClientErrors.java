package dev.holdfast.session.internal.failure;

import dev.holdfast.session.HttpStatusException;
import java.lang.reflect.Method;
import java.time.Duration;
import java.time.Instant;
import java.time.ZonedDateTime;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeParseException;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Reads the status and {@code Retry-After} of an answer from the exceptions of known clients. It
 * uses reflection, since none of them is a dependency.
 */
final class ClientErrors {
  /** Each path names the methods that lead from the exception to the value. */
  private record Client(List<String> status, List<String> headers) {}

  private static final String RETRY_AFTER = "Retry-After";

  private static final Client GRPC = new Client(List.of("getStatus", "getCode"), List.of());
  private static final Client MODEL_SDK = new Client(List.of("statusCode"), List.of("headers"));

  private static final Map<String, Client> CLIENTS =
      Map.of(
          HttpStatusException.class.getName(),
          new Client(List.of("status"), List.of()),
          "org.springframework.web.client.RestClientResponseException",
          new Client(
              List.of("getStatusCode", "value"), List.of("getResponseHeaders", "toSingleValueMap")),
          "org.springframework.web.reactive.function.client.WebClientResponseException",
          new Client(List.of("getStatusCode", "value"), List.of("getHeaders", "toSingleValueMap")),
          "org.apache.hc.client5.http.HttpResponseException",
          new Client(List.of("getStatusCode"), List.of()),
          "dev.langchain4j.exception.HttpException",
          new Client(List.of("statusCode"), List.of()),
          "dev.holdfast.session.langchain4j.ModelHttpClient$Refused",
          new Client(List.of("statusCode"), List.of("headers")),
          "com.openai.errors.OpenAIServiceException",
          MODEL_SDK,
          "com.anthropic.errors.AnthropicServiceException",
          MODEL_SDK,
          "io.grpc.StatusRuntimeException",
          GRPC,
          "io.grpc.StatusException",
          GRPC);

  /** The codes by which a gRPC server turns a call away. The others can follow the work. */
  private static final Map<String, Integer> GRPC_REFUSALS =
      Map.of(
          "INVALID_ARGUMENT",
          400,
          "FAILED_PRECONDITION",
          400,
          "OUT_OF_RANGE",
          400,
          "UNAUTHENTICATED",
          401,
          "PERMISSION_DENIED",
          403,
          "NOT_FOUND",
          404);

  private ClientErrors() {}

  /** The HTTP status that {@code thrown} stands for, if it is a known client's. */
  static Optional<Integer> status(Throwable thrown) {
    return client(thrown)
        .flatMap(client -> follow(thrown, client.status))
        .map(status ->
            status instanceof Integer code
                ? code
                : GRPC_REFUSALS.getOrDefault(status.toString(), 500));
  }

  static Optional<Duration> retryAfter(Throwable thrown) {
    Optional<String> header =
        thrown instanceof HttpStatusException own
            ? own.retryAfter()
            : client(thrown).flatMap(client -> follow(thrown, client.headers)).stream()
                .flatMap(ClientErrors::retryAfterValues)
                .flatMap(
                    value -> value instanceof List<?> values ? values.stream() : Stream.of(value))
                .map(String::valueOf)
                .findFirst();
    return header.map(String::strip).flatMap(ClientErrors::secondsOrDate);
  }

  /** The model providers' clients have a type of their own for headers. */
  private static Stream<?> retryAfterValues(Object headers) {
    if (headers instanceof Map<?, ?> map) {
      return map.entrySet().stream()
          .filter(entry -> RETRY_AFTER.equalsIgnoreCase(String.valueOf(entry.getKey())))
          .map(Map.Entry::getValue);
    }
    try {
      return Stream.of(
          headers.getClass().getMethod("values", String.class).invoke(headers, RETRY_AFTER));
    } catch (ReflectiveOperationException e) {
      return Stream.empty();
    }
  }

  private static Optional<Duration> secondsOrDate(String header) {
    try {
      return Optional.of(
          header.matches("\\d{1,18}")
              ? Duration.ofSeconds(Long.parseLong(header))
              : Duration.between(
                  Instant.now(),
                  ZonedDateTime.parse(header, DateTimeFormatter.RFC_1123_DATE_TIME)));
    } catch (DateTimeParseException e) {
      return Optional.empty();
    }
  }

  private static Optional<Client> client(Throwable thrown) {
    return Stream.<Class<?>>iterate(thrown.getClass(), Objects::nonNull, Class::getSuperclass)
        .map(type -> CLIENTS.get(type.getName()))
        .filter(Objects::nonNull)
        .findFirst();
  }

  /** Empty for a version of the client that lacks a method, so that its effect stays in doubt. */
  private static Optional<Object> follow(Object start, List<String> methods) {
    Object value = start;
    try {
      for (String name : methods) {
        Method method = value.getClass().getMethod(name);
        // Spring's class for unusual status codes is not public.
        method.trySetAccessible();
        value = method.invoke(value);
        if (value == null) {
          return Optional.empty();
        }
      }
      return Optional.of(value);
    } catch (ReflectiveOperationException e) {
      return Optional.empty();
    }
  }
}
