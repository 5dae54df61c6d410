package dev.holdfast.faults.cluster;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.faults.cluster.checker.Judgement;
import dev.holdfast.faults.cluster.node.NodeMain;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.LongStream;

/** {@code Campaign TIER [SEED...]}: the given seeds, or 1 to 30 and those that once found a bug. */
public final class Campaign {
  private static final int SEEDS = 30;

  private Campaign() {}

  public static void main(String[] arguments) throws IOException {
    Tier tier = Servers.choose(arguments.length == 0 ? "long" : arguments[0]);

    boolean named = arguments.length > 1;
    List<Plan> plans =
        (named
                ? Arrays.stream(arguments).skip(1).mapToLong(Long::parseLong)
                : LongStream.concat(LongStream.rangeClosed(1, SEEDS), regressionSeeds()).distinct())
            .mapToObj(Plan::of)
            .toList();
    List<Plan> leftOut = plans.stream().filter(plan -> !tier.includes(plan)).toList();
    if (!leftOut.isEmpty() && (named || leftOut.size() == plans.size())) {
      throw new IllegalArgumentException("These need a higher tier: " + leftOut);
    }
    leftOut.forEach(
        plan -> System.out.println("Left out, as it needs the privileged tier: " + plan));
    List<Trial> trials = new ArrayList<>();
    try (Servers servers = new Servers()) {
      for (Plan plan : plans) {
        if (tier.includes(plan)) {
          trials.add(servers.run(plan, NodeMain.class, "seed-" + plan.seed()));
        }
      }
    }
    long valid =
        trials.stream()
            .filter(trial -> trial.judgement().validity() == Judgement.Validity.VALID)
            .count();
    System.out.println(valid + " of " + trials.size() + " runs are valid");
    System.exit(valid == trials.size() ? 0 : 1);
  }

  static LongStream regressionSeeds() throws IOException {
    try (InputStream list = Campaign.class.getResourceAsStream("regression-seeds.txt")) {
      return new String(list.readAllBytes(), UTF_8)
          .lines()
          .map(line -> line.replaceFirst("#.*", "").strip())
          .filter(line -> !line.isEmpty())
          .mapToLong(Long::parseLong);
    }
  }
}
