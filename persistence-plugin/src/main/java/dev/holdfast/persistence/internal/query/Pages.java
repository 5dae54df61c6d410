package dev.holdfast.persistence.internal.query;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.holdfast.persistence.internal.engine.Engine;
import dev.holdfast.persistence.internal.engine.Engines;
import dev.holdfast.persistence.internal.engine.ScalaFutures;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.function.BiFunction;
import java.util.function.Function;
import org.apache.pekko.NotUsed;
import org.apache.pekko.japi.Pair;
import org.apache.pekko.stream.javadsl.Source;
import org.jspecify.annotations.Nullable;

/** Turns reads of one page at a time, on the store's threads, into a stream. */
@SuppressWarnings(
    "serial") // Pekko's function types are Serializable, but these lambdas stay local.
final class Pages {
  private final Engines engines;

  Pages(Engines engines) {
    this.engines = engines;
  }

  /**
   * Elements, where the next page starts (null if there is none), and how long to wait before
   * reading it.
   */
  record Page<C, T>(List<T> elements, @Nullable C next, Duration pause) {
    Page(List<T> elements, @Nullable C next) {
      this(elements, next, Duration.ZERO);
    }
  }

  <T> CompletionStage<T> query(Function<Engine, T> work) {
    return engines.async(engine -> engine.onStoreThread(() -> work.apply(engine)));
  }

  <C, T> Source<T, NotUsed> from(C start, BiFunction<Engine, C, Page<C, T>> read) {
    return Source.<Page<C, T>, List<T>>unfoldAsync(
            new Page<>(List.of(), start),
            previous -> {
              C cursor = previous.next;
              if (cursor == null) {
                return completedFuture(Optional.empty());
              }
              Executor afterPause =
                  previous.pause.isZero()
                      ? Runnable::run
                      : CompletableFuture.delayedExecutor(
                          previous.pause.toMillis(), TimeUnit.MILLISECONDS, Runnable::run);
              return ScalaFutures.unwrapped(
                  completedFuture(cursor)
                      .thenComposeAsync(
                          from -> query(engine -> read.apply(engine, from)), afterPause)
                      .thenApply(page ->
                          Optional.of(
                              Pair.create(
                                  new Page<C, T>(List.of(), page.next, page.pause),
                                  page.elements))));
            })
        .mapConcat(elements -> elements);
  }
}
