package dev.holdfast.session;

import static dev.holdfast.session.TestNode.eventually;
import static dev.holdfast.session.TestNode.get;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.session.ModelServer.Answer;
import dev.holdfast.session.ModelServer.End;
import dev.holdfast.session.ModelServer.Wanted;
import dev.holdfast.session.internal.chat.ModelErrors;
import dev.holdfast.session.langchain4j.ToolPolicy;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * What every adapter does about real providers' failures and limits, through each library's real
 * clients.
 */
class LastingChatTest extends OnModelServer {

  @ParameterizedTest
  @MethodSource(ALL)
  void aTurnResumesAfterAnApprovalWithNothingRepeatedAndItsTokensSummed(Chat chat) {
    Agent<String, String> agent =
        chat.agent(
            new Chat.Parts(
                server, options -> options.policy("pay", ToolPolicy.effect().withApproval()), pay));
    Session<String, String> session = session(agent);
    server.calls("pay", FIVE).calls("pay", FIVE).says("It is paid").says("Welcome");

    CompletionStage<String> reply = session.ask("1", "Pay twice");
    node.approve(session.id());
    eventually(() -> keys.size() == 1);
    node.approve(session.id());

    assertThat(get(reply)).isEqualTo("It is paid");
    assertThat(server.lastPrompt())
        .containsExactly(
            "system: Be brief",
            "user: Pay twice",
            "assistant: [pay]",
            "tool: payment 1",
            "assistant: [pay]",
            "tool: payment 2");
    assertThat(get(session.ask("2", "Thanks"))).isEqualTo("Welcome");
    assertThat(server.lastPrompt())
        .contains("user: Pay twice")
        .endsWith("assistant: It is paid", "user: Thanks");
    assertThat(keys).hasSize(2).doesNotHaveDuplicates();
    assertThat(get(session.tokens())).isEqualTo(new TokenTotals(4, 44, 28));
    node.assertReplays(session.id(), agent);
    assertThat(server.requests).hasSize(4);
    assertThat(server.refusals).isEmpty();
  }

  @ParameterizedTest
  @MethodSource(STREAMING)
  void tokensAreProgress(Chat chat) {
    Session<String, String> session = session(chat, _ -> {});
    List<String> tokens = new CopyOnWriteArrayList<>();
    TestNode.watch(
        session,
        progress -> {
          if (progress.kind() == Progress.Kind.TEXT) {
            tokens.add(progress.text());
          }
        });
    server.says("One two three");

    assertThat(get(session.ask("1", "Count"))).isEqualTo("One two three");
    eventually(() -> tokens.equals(List.of("One ", "two ", "three")));
  }

  @ParameterizedTest
  @MethodSource(ALL)
  void aCutAnswerRunsNoToolAndIsNoReply(Chat chat) {
    Session<String, String> session = session(chat, _ -> {}, pay);
    server
        .then(new Answer("I will", List.of(new Wanted("pay", "{\"cen")), End.LENGTH, false))
        .then(new Answer("Your refund is not", List.of(), End.LENGTH, false))
        .says("Hello");

    assertThatThrownBy(() -> get(session.ask("1", "Pay"))).hasMessageContaining("cut off");
    assertThatThrownBy(() -> get(session.ask("2", "Well?"))).hasMessageContaining("cut off");
    assertThat(get(session.ask("3", "Hi"))).isEqualTo("Hello");
    assertThat(server.lastPrompt()).containsExactly("system: Be brief", "user: Hi");
    assertThat(keys).isEmpty();
    assertThat(node.history(session.id()))
        .anyMatch(line -> line.matches("a model answered .*\\((length|max_tokens)\\)"));
  }

  @ParameterizedTest
  @MethodSource(STREAMING)
  void aStreamThatJustClosesOrBreaksIsAskedAgain(Chat chat) {
    Session<String, String> session =
        session(
            chat,
            options ->
                options.modelRetries(
                    Retry.upTo(3, Duration.ofMillis(1)).onlyIf(ModelErrors::mayPass)),
            pay);
    server
        .then(new Answer("Your", List.of(), End.OVERLOADED, false))
        .then(new Answer("Your refund is not", List.of(new Wanted("pay", "{}")), End.CLOSED, false))
        .says("Your refund is not lost");

    assertThat(get(session.ask("1", "Well?"))).isEqualTo("Your refund is not lost");
    assertThat(keys).isEmpty();
  }

  @ParameterizedTest
  @MethodSource(ALL)
  void aRateLimitIsWaitedOutDurablyForAsLongAsItAsks(Chat chat) {
    Session<String, String> session = session(chat, _ -> {});
    server.fails(429, "20");
    Instant before = Instant.now();

    get(session.submit("1", "Hi"));
    node.awaitStatus(session.id(), SessionStatus.WAITING);

    assertThat(node.<Instant>read(archive -> archive.find(session.id()).orElseThrow().wakeAt()))
        .isAfter(before.plusSeconds(19));
    assertThat(server.requests).hasSize(1);
    get(node.operations.cancel(session.id(), 1, "ops", ""));
  }

  @ParameterizedTest
  @MethodSource(ALL)
  void anOutageIsRetriedAndARefusedKeyIsNot(Chat chat) {
    Session<String, String> session =
        session(chat, options -> options.modelRetries(5, Duration.ofMillis(1)));
    server.fails(429, "").fails(529, "").fails(500, "").says("Hello").fails(401, "").says("Never");

    assertThat(get(session.ask("1", "Hi"))).isEqualTo("Hello");
    assertThatThrownBy(() -> get(session.ask("2", "Hi")))
        .isInstanceOf(SessionException.TurnFailed.class);
    assertThat(server.requests).hasSize(5);
  }

  @ParameterizedTest
  @MethodSource(ALL)
  void aHistoryOrAResultThatTheProviderFindsTooLongIsShortened(Chat chat) {
    String page = "p".repeat(500_000);
    Session<String, String> session = session(chat, _ -> {}, new TestTool("read", _ -> page));
    server.contextChars = 12_000;
    server
        .says("a".repeat(7_000))
        .says("b".repeat(7_000))
        .says("Third")
        .calls("read", "{}")
        .says("Read")
        .says("Bye");

    get(session.ask("1", "One"));
    get(session.ask("2", "Two"));
    assertThat(get(session.ask("3", "Three"))).isEqualTo("Third");
    assertThat(server.lastPrompt())
        .startsWith("system: Be brief", "user: Two")
        .endsWith("user: Three");
    assertThat(get(session.ask("4", "Read"))).isEqualTo("Read");
    assertThat(server.lastPrompt().getLast())
        .startsWith("tool: ppp")
        .endsWith("It has 490000 more characters.]");
    assertThat(get(session.ask("5", "Thanks"))).isEqualTo("Bye");

    assertThat(server.refusals).isNotEmpty();
    List<String> records = new ArrayList<>();
    node.read(archive -> {
      archive.timeline(
          session.id(), 1, Long.MAX_VALUE, entry -> records.add(entry.content().toString()));
      return records;
    });
    assertThat(records.stream().anyMatch(record -> record.contains(page)))
        .as("the record has the whole result")
        .isTrue();
    assertThatThrownBy(() -> get(session.ask("6", "x".repeat(13_000))))
        .hasMessageMatching("(?s).*(too long|context length).*");
  }

  @ParameterizedTest
  @MethodSource(BLOCKING)
  void anEmptyAnswerDoesNotBreakTheSession(Chat chat) {
    Session<String, String> session = session(chat, _ -> {});
    server.says("").says("Still here");

    get(session.ask("1", "Hi"));

    assertThat(get(session.ask("2", "Hello?"))).isEqualTo("Still here");
    assertThat(server.lastPrompt()).contains("user: Hi");
  }

  @ParameterizedTest
  @MethodSource(BLOCKING)
  void exchangesBeyondTheBudgetAreSummarized(Chat chat) {
    List<String> given = new CopyOnWriteArrayList<>();
    Agent<String, String> agent =
        chat.agent(
            new Chat.Parts(
                server,
                options ->
                    options
                        .budget(1_000, 4)
                        .summarizer((earlier, transcript) -> {
                          given.add(earlier + "|" + transcript);
                          return "summary " + given.size();
                        })));
    Session<String, String> session = session(agent);

    for (int turn = 1; turn <= 6; turn++) {
      server.says("a" + turn);
      get(session.ask("r" + turn, "q" + turn));
    }

    assertThat(given)
        .containsExactly(
            "|user: q1\nassistant: a1\nuser: q2\nassistant: a2",
            "summary 1|user: q3\nassistant: a3\nuser: q4\nassistant: a4");
    assertThat(String.join("\n", server.lastPrompt()))
        .contains("summary 2")
        .endsWith("q5\nassistant: a5\nuser: q6")
        .doesNotContain("q4");
    node.assertReplays(session.id(), agent);
  }

  @ParameterizedTest
  @MethodSource(ALL)
  void reasoningAndSignaturesAreSentBackAfterAResume(Chat chat) {
    Session<String, String> session =
        session(chat, options -> options.policy("pay", ToolPolicy.effect().withApproval()), pay);
    server.then(new Answer("", List.of(new Wanted("pay", FIVE)), End.WHOLE, true)).says("Paid");

    CompletionStage<String> reply = session.ask("1", "Pay");
    node.approve(session.id());

    assertThat(get(reply)).isEqualTo("Paid");
    assertThat(server.refusals).isEmpty();
    assertThat(server.requests.getLast().toString())
        .contains(ProviderAnswers.SIGNATURE, ProviderAnswers.REASONING);
  }

  @ParameterizedTest
  @MethodSource(BLOCKING)
  void aToolWithADotInItsNameWorks(Chat chat) {
    Session<String, String> session = session(chat, _ -> {}, new TestTool("bank.pay", pay.run()));
    server.says("Hello");
    get(session.ask("1", "Hi"));
    server
        .calls(server.requests.getLast().path("tools").findValue("name").asText(), FIVE)
        .says("Paid");

    assertThat(get(session.ask("2", "Pay"))).isEqualTo("Paid");
    assertThat(server.refusals).isEmpty();
    assertThat(node.history(session.id())).anyMatch(line -> line.contains("bank.pay intended"));
  }

  @ParameterizedTest
  @MethodSource(ALL)
  void theModelSeesAToolThatRanInATurnThatFailedOrWasCancelled(Chat chat) {
    Session<String, String> session =
        session(
            chat,
            options -> options.policy("ship", ToolPolicy.effect().withApproval()),
            pay,
            new TestTool("ship", _ -> "shipped"));
    server.calls("pay", FIVE);
    assertThatThrownBy(() -> get(session.ask("1", "Pay")))
        .isInstanceOf(SessionException.TurnFailed.class);
    server.then(
        new Answer(
            "", List.of(new Wanted("pay", FIVE), new Wanted("ship", "{}")), End.WHOLE, false));
    get(session.submit("2", "Pay and ship"));
    node.awaitStatus(session.id(), SessionStatus.AWAITING_APPROVAL);
    assertThat(server.lastPrompt())
        .containsSubsequence(
            "user: Pay", "assistant: [pay]", "tool: payment 1", "user: Pay and ship");
    get(node.operations.cancel(session.id(), 2, "ops", ""));
    server.says("Both are paid");

    assertThat(get(session.ask("3", "Well?"))).isEqualTo("Both are paid");
    assertThat(server.lastPrompt())
        .anyMatch(line -> line.matches("tool: (payment 2|This call was made.*)"));
    assertThat(server.refusals).isEmpty();
  }

  @ParameterizedTest
  @MethodSource(ALL)
  void aToolsExceptionIsInDoubtUnlessItIsClean(Chat chat) {
    Session<String, String> session =
        session(
            chat,
            _ -> {},
            new TestTool(
                "refuse",
                _ -> {
                  throw new NotPerformedException("No funds");
                }),
            new TestTool(
                "lose",
                _ -> {
                  throw new UncheckedIOException(new IOException("Lost"));
                }));
    server.calls("refuse", "{}").calls("lose", "{}").says("Never");

    assertThatThrownBy(() -> get(session.ask("1", "Pay")))
        .isInstanceOf(SessionException.Parked.class);
    assertThat(server.lastPrompt()).endsWith("tool: No funds");
    assertThat(server.requests).hasSize(2);
  }
}
