package dev.holdfast.app.demo;

import dev.holdfast.session.SessionEvent;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.LongStream;

/** The demos in which nothing goes wrong. */
final class SteadyRun {
  private static final int TURNS = 15;

  private SteadyRun() {}

  static void nominal(DemoRun demo) {
    try (Payments payments = demo.start()) {
      long total = payments.pay(TURNS);
      demo.check(
          total == demo.receiver.amounts().stream().mapToLong(amount -> amount).sum(),
          payments.events(SessionEvent.TurnEnded.class).size()
              + " turns each made one payment, "
              + total
              + " in all");
      List<SessionEvent.Checkpointed> checkpoints =
          payments.events(SessionEvent.Checkpointed.class);
      demo.check(
          checkpoints.size() == TURNS / Payments.CHECKPOINT_EVERY,
          "checkpoints after turns "
              + checkpoints.stream()
                  .map(checkpoint ->
                      checkpoint.turn() + (checkpoint.base() ? " (base)" : " (delta)"))
                  .collect(Collectors.joining(", ")));
    }
    demo.checkDeliveries(TURNS);
    demo.checkStoreVerifies();
  }

  static void replay(DemoRun demo) {
    List<SessionEvent.TurnEnded> live;
    try (Payments payments = demo.start()) {
      payments.pay(TURNS);
      live = payments.events(SessionEvent.TurnEnded.class);
    }
    demo.say(
        "ran "
            + live.size()
            + " turns and stopped the node; now folding the store, with no agent code");
    long records =
        demo.read((store, archive) -> {
          long matching =
              live.stream()
                  .filter(turn ->
                      archive
                          .stateAfterTurn(Payments.SESSION, turn.turn())
                          .state()
                          .digest()
                          .equals(turn.stateDigest()))
                  .count();
          demo.check(
              matching == TURNS,
              matching
                  + " of "
                  + live.size()
                  + " turns fold to the state that was live, the last to "
                  + live.getLast().stateDigest().substring(0, 16));
          long last = archive.summary(Payments.SESSION).records();
          long identical =
              LongStream.rangeClosed(1, last)
                  .filter(sequence -> archive.replay(Payments.SESSION, sequence).identical())
                  .count();
          demo.check(
              identical == last,
              "at "
                  + identical
                  + " of "
                  + last
                  + " records, the folds from the nearest snapshot and from the start agree bit for bit");
          return last;
        });
    demo.say("replaying " + records + " records called no tool:");
    demo.checkDeliveries(TURNS);
    demo.checkStoreVerifies();
  }
}
