package dev.holdfast.spring;

import static java.util.Objects.requireNonNullElse;

import com.typesafe.config.Config;
import com.typesafe.config.ConfigFactory;
import com.typesafe.config.ConfigUtil;
import com.typesafe.config.ConfigValue;
import com.typesafe.config.ConfigValueType;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName;
import org.springframework.boot.context.properties.source.ConfigurationPropertySource;
import org.springframework.boot.context.properties.source.ConfigurationPropertySources;
import org.springframework.boot.context.properties.source.IterableConfigurationPropertySource;
import org.springframework.boot.context.properties.source.UnboundElementsSourceFilter;
import org.springframework.core.env.Environment;

/**
 * Reads the {@code holdfast.*} properties. Their names, types and defaults are those of the
 * reference configuration.
 */
final class Settings {
  private static final ConfigurationPropertyName ROOT = ConfigurationPropertyName.of("holdfast");

  /** What wires the plugin into Pekko. */
  private static final Pattern WIRING =
      Pattern.compile(
          "holdfast\\.(journal|snapshot-store|read-journal|single-node|sessions\\.sharding)\\b.*");

  private static final String TOKENS = "holdfast.http.tokens";

  /** One entry of {@link #TOKENS}. */
  record NamedToken(@Nullable String secret, @Nullable List<String> roles) {}

  private Settings() {}

  /** Each property with its default. */
  static SortedMap<String, ConfigValue> known() {
    SortedMap<String, ConfigValue> known = new TreeMap<>();
    ConfigFactory.parseResources("reference.conf")
        .resolve()
        .withOnlyPath("holdfast")
        .entrySet()
        .stream()
        .filter(setting -> !WIRING.matcher(setting.getKey()).matches())
        .forEach(setting -> known.put(setting.getKey(), setting.getValue()));
    return known;
  }

  /** The properties that are set, in front of any {@code application.conf}. */
  static Config read(Environment environment) {
    Map<String, ConfigValue> known = known();
    refuseUnknown(environment, known.keySet());
    Binder binder = Binder.get(environment);
    Map<String, Object> given = new HashMap<>();
    known.forEach((name, fallback) ->
        (fallback.valueType() == ConfigValueType.LIST
                ? binder.bind(name, Bindable.listOf(String.class))
                : binder.bind(name, String.class))
            .ifBound(value -> given.put(name, value)));
    binder
        .bind(TOKENS, Bindable.mapOf(String.class, NamedToken.class))
        .orElse(Map.of())
        .forEach((name, token) ->
            given.put(
                TOKENS + "." + ConfigUtil.quoteString(name),
                Map.of(
                    "secret",
                    requireNonNullElse(token.secret, ""),
                    "roles",
                    requireNonNullElse(token.roles, List.of()))));
    return ConfigFactory.parseMap(given, "the application's properties")
        .withFallback(ConfigFactory.defaultApplication());
  }

  /** The configuration of the application's own node. */
  static Config ofNode(Config settings) {
    // Spring closes the node, at the right point of its own shutdown.
    Config node =
        ConfigFactory.parseString("pekko.coordinated-shutdown.run-by-jvm-shutdown-hook = off")
            .withFallback(settings);
    Config cluster = ConfigFactory.load(settings).getConfig("holdfast.cluster");
    List<String> seeds = cluster.getStringList("seeds");
    // Pekko would tell a single node how to join a cluster.
    return seeds.isEmpty()
        ? node.withFallback(ConfigFactory.parseString("pekko.loglevel = WARNING"))
        : node.withFallback(
                ConfigFactory.parseMap(
                    Map.of(
                        "pekko.cluster.seed-nodes",
                            seeds.stream().map(seed -> "pekko://holdfast@" + seed).toList(),
                        "pekko.remote.artery.canonical.hostname", cluster.getString("host"),
                        "pekko.remote.artery.canonical.port", cluster.getInt("port"))))
            .withFallback(ConfigFactory.parseResources("holdfast-cluster.conf"));
  }

  /**
   * A misspelt URL would start an empty store. The environment and the system properties hold
   * others' names too.
   */
  private static void refuseUnknown(Environment environment, Set<String> known) {
    List<ConfigurationPropertyName> names =
        known.stream().map(ConfigurationPropertyName::of).toList();
    for (ConfigurationPropertySource source : ConfigurationPropertySources.get(environment)) {
      if (source instanceof IterableConfigurationPropertySource listed
          && new UnboundElementsSourceFilter().apply(source)) {
        listed.stream()
            .filter(name ->
                ROOT.isAncestorOf(name) && !ConfigurationPropertyName.of(TOKENS).isAncestorOf(name))
            .filter(
                name -> names.stream().noneMatch(own -> own.equals(name) || own.isParentOf(name)))
            .findFirst()
            .ifPresent(name -> {
              throw new IllegalArgumentException("Holdfast has no property " + name);
            });
      }
    }
  }
}
