package dev.holdfast.faults.kit;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.guard.attribution.Flip;
import dev.holdfast.guard.memory.GuardedBytes;
import dev.holdfast.session.SessionId;
import dev.holdfast.session.internal.fold.SessionState;
import dev.holdfast.session.internal.json.Json;
import dev.holdfast.session.internal.session.Host;
import dev.holdfast.session.internal.state.Chunks;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.net.URLEncoder;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.random.RandomGenerator;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.pekko.actor.ActorCell;
import org.apache.pekko.actor.ActorRefWithCell;
import org.apache.pekko.actor.typed.ActorSystem;
import org.jspecify.annotations.Nullable;

/**
 * Finds the guarded bytes of a live session by following references from its actor, so that no
 * production class needs a switch.
 */
final class LiveMemory {
  private static final Duration LOOKUP_TIMEOUT = Duration.ofSeconds(10);
  private static final Pattern FOLLOWED =
      Pattern.compile(
          "dev\\.holdfast\\.session\\.internal\\.(session|node\\.(SessionEntity|Admission)|fold|record|effect|wire|json\\.Json$).*|org\\.apache\\.pekko\\.(persistence\\.typed\\.internal\\..*|actor\\.typed\\.internal\\.(adapter\\.ActorAdapter|Interceptor.*|BehaviorImpl.*))");
  private static final Set<String> SHARED = Set.of(Host.class.getName());
  private static final ClassValue<List<Field>> FIELDS =
      new ClassValue<>() {
        @Override
        protected List<Field> computeValue(Class<?> type) {
          if (!FOLLOWED.matcher(type.getName()).matches() || SHARED.contains(type.getName())) {
            return List.of();
          }
          return Stream.<Class<?>>iterate(type, Objects::nonNull, Class::getSuperclass)
              .flatMap(each -> Arrays.stream(each.getDeclaredFields()))
              .filter(field ->
                  !Modifier.isStatic(field.getModifiers())
                      && !field.getType().isPrimitive()
                      && field.trySetAccessible())
              .toList();
        }
      };

  private LiveMemory() {}

  static Optional<Flip> flip(
      ActorSystem<?> system, SessionId id, Memory memory, RandomGenerator random) {
    List<GuardedBytes> chunks = find(system, id, memory);
    if (chunks.isEmpty()) {
      return Optional.empty();
    }
    byte[] bytes = (byte[]) field(chunks.get(random.nextInt(chunks.size())), "bytes");
    int offset = random.nextInt(bytes.length);
    Flip flip =
        new Flip(
            memory == Memory.STATE ? Chunks.REGION : Json.REGION,
            offset,
            random.nextInt(Byte.SIZE),
            offset);
    bytes[flip.offset()] ^= (byte) (1 << flip.bit());
    return Optional.of(flip);
  }

  /** In the order of their content, so that a seed picks the same one each time. */
  static List<GuardedBytes> find(ActorSystem<?> system, SessionId id, Memory memory) {
    List<Object> reached = reach(actorOf(system, id));
    Stream<GuardedBytes> chunks =
        memory == Memory.PENDING
            ? reached.stream()
                .filter(Json.class::isInstance)
                .map(json -> (GuardedBytes) field(json, "bytes"))
            : reached.stream()
                .filter(SessionState.class::isInstance)
                .map(SessionState.class::cast)
                .max(Comparator.comparingLong(SessionState::sequence))
                .stream()
                .flatMap(state -> ((Map<?, ?>) field(state.values(), "buckets")).values().stream())
                .flatMap(bucket -> Arrays.stream((GuardedBytes[]) bucket));
    return chunks
        .sorted(Comparator.comparing(chunk -> (byte[]) field(chunk, "bytes"), Arrays::compare))
        .toList();
  }

  private static @Nullable Object actorOf(ActorSystem<?> system, SessionId id) {
    int shard =
        Math.abs(
            id.toString().hashCode()
                % system.settings().config().getInt("holdfast.sessions.sharding.number-of-shards"));
    return system
        .classicSystem()
        .actorSelection(
            "/system/sharding/holdfast-session/"
                + shard
                + "/"
                + URLEncoder.encode(id.toString(), UTF_8))
        .resolveOne(LOOKUP_TIMEOUT)
        .handle((actor, absent) ->
            actor instanceof ActorRefWithCell local && local.underlying() instanceof ActorCell cell
                ? cell.actor()
                : null)
        .toCompletableFuture()
        .join();
  }

  private static List<Object> reach(@Nullable Object root) {
    Set<Object> seen = Collections.newSetFromMap(new IdentityHashMap<>());
    List<Object> reached = new ArrayList<>();
    Consumer<@Nullable Object> add =
        found -> {
          if (found != null && seen.add(found)) {
            reached.add(found);
          }
        };
    add.accept(root);
    for (int next = 0; next < reached.size(); next++) {
      Object object = reached.get(next);
      try {
        if (object instanceof Map<?, ?> map) {
          map.values().forEach(add);
        } else if (object instanceof Collection<?> collection) {
          collection.forEach(add);
        } else {
          FIELDS.get(object.getClass()).forEach(field -> add.accept(read(field, object)));
        }
      } catch (java.util.ConcurrentModificationException e) {
        // The session is running meanwhile, so look again.
        next--;
      }
    }
    return reached;
  }

  private static Object field(Object owner, String name) {
    try {
      Field field = owner.getClass().getDeclaredField(name);
      field.setAccessible(true);
      return read(field, owner);
    } catch (NoSuchFieldException e) {
      throw new LinkageError("The test kit and agent-session must be of the same version", e);
    }
  }

  private static Object read(Field field, Object owner) {
    try {
      return field.get(owner);
    } catch (IllegalAccessException e) {
      throw new LinkageError("The field was made accessible", e);
    }
  }
}
