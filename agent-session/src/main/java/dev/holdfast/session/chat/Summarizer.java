package dev.holdfast.session.chat;

/**
 * Condenses the exchanges that no longer fit a chat's budget. It runs as a step, so it may call a
 * model.
 */
@FunctionalInterface
public interface Summarizer {
  /**
   * Gives the text that stands for both from now on.
   *
   * @param earlier the last summary; empty for the first
   * @param transcript the messages since then, each after its role
   */
  String summarize(String earlier, String transcript) throws Exception;
}
