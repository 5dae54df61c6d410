package dev.holdfast.operator;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import dev.holdfast.faults.storage.Row;
import dev.holdfast.faults.storage.StorageFaults;
import dev.holdfast.guard.receipt.Outcome;
import dev.holdfast.guard.receipt.Receipt;
import dev.holdfast.operator.admin.Admin;
import dev.holdfast.operator.admin.Views;
import dev.holdfast.operator.client.RemoteAdmin;
import dev.holdfast.operator.internal.api.Api;
import dev.holdfast.operator.internal.http.Credentials;
import dev.holdfast.operator.internal.http.Urls;
import dev.holdfast.persistence.concurrent.Futures;
import dev.holdfast.persistence.testing.Backend;
import dev.holdfast.persistence.testing.OnEachBackend;
import dev.holdfast.session.Approval;
import dev.holdfast.session.Resolution;
import dev.holdfast.session.SessionException;
import dev.holdfast.session.SessionId;
import dev.holdfast.session.SessionStatus;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The API of one node, used as its clients use it. */
class ApiTest {
  private static final String AT = "/api/sessions/refunds/";

  @TempDir static Path folder;
  private static Shop shop;
  private static Caller api;
  private static Admin remote;

  @BeforeAll
  static void start() {
    shop = new Shop(Backend.H2.create(folder), "");
    api = new Caller(shop.url, Map.of("Authorization", "Bearer " + Shop.TOKEN));
    remote = new RemoteAdmin(shop.url, Shop.TOKEN, "ops");
  }

  @AfterAll
  static void stop() {
    shop.close();
  }

  private static String order(long cents, String note) {
    return Views.line(Map.of("request", new Shop.Order("o1", cents, note)));
  }

  @Test
  void theDescriptionNamesEveryEndpointAndNoOther() {
    List<String> described =
        api.get("/api/openapi.json")
            .json()
            .path("paths")
            .propertyStream()
            .flatMap(path ->
                path.getValue()
                    .propertyStream()
                    .map(method -> method.getKey().toUpperCase(Locale.ROOT) + " " + path.getKey()))
            .toList();
    assertThat(described)
        .containsExactlyInAnyOrderElementsOf(
            new Api(shop.admin, Credentials.of(_ -> Optional.empty()), Map.of(), Duration.ZERO, 1)
                .endpoints());
  }

  @Test
  void aTurnRunsOnceForItsKey() {
    Caller keyed = api.with("Idempotency-Key", "k");
    int before = shop.payments.size();
    for (int attempt = 0; attempt < 2; attempt++) {
      assertThat(keyed.post(AT + "once/turns", order(5, "")).json().path("reply").asText())
          .isEqualTo("Refunded re-o1");
    }
    assertThat(keyed.post(AT + "once/turns", order(6, "")).error()).startsWith("409 refused");
    assertThat(shop.payments).hasSize(before + 1);
    assertThat(api.with("Idempotency-Key", "other").post(AT + "once/turns", order(-1, "")).error())
        .startsWith("422 turn-failed")
        .contains("cannot be negative");
  }

  @Test
  void aTurnThatWaitsIsAcceptedAndGivesItsReplyLater() {
    Caller keyed = api.with("Idempotency-Key", "k");
    assertThat(keyed.post(AT + "later/turns?wait=1", order(5, "wait")).status()).isEqualTo(202);
    assertThat(keyed.post(AT + "later/signals", "{\"name\":\"go\",\"value\":\"now\"}").status())
        .isEqualTo(204);
    assertThat(keyed.post(AT + "later/turns", order(5, "wait")).json().path("status").asText())
        .isEqualTo("finished");
  }

  @Test
  void progressIsStreamedFromASessionsFirstTurn() {
    try (Stream<String> lines =
        Futures.join(
                Caller.CLIENT.sendAsync(
                    api.request(AT + "watched/progress").build(),
                    HttpResponse.BodyHandlers.ofLines()))
            .body()) {
      Iterator<String> events = lines.iterator();
      assertThat(events.next()).isEqualTo(": watching");
      assertThat(api.get(AT + "watched").status()).isEqualTo(404);
      shop.idle("watched", 1);
      List<String> seen = new ArrayList<>();
      while (!seen.contains("turn-ended ")) {
        String line = events.next();
        if (line.startsWith("data: ")) {
          JsonNode progress = Caller.parse(line.substring(6));
          seen.add(progress.path("kind").asText() + " " + progress.path("text").asText());
        }
      }
      assertThat(seen)
          .containsSubsequence("turn-started ", "text Refunding", "call-finished refund");
    }
  }

  @Test
  void aStreamGoesOnAfterItsLastEventId() {
    shop.awaitingApproval("resumed", "");
    List<String> whole = events(api.request(AT + "resumed/progress?after=start"));
    assertThat(whole.get(0)).startsWith("id: ");
    assertThat(whole.get(1)).contains("turn-started");
    assertThat(
            events(
                api.with("Last-Event-ID", whole.get(2).substring(4))
                    .request(AT + "resumed/progress?after=start")))
        .isNotEmpty()
        .isEqualTo(whole.subList(4, whole.size()));
  }

  /** The lines of the events before the turn's suspension. */
  private static List<String> events(HttpRequest.Builder request) {
    try (Stream<String> lines =
        Futures.join(Caller.CLIENT.sendAsync(request.build(), HttpResponse.BodyHandlers.ofLines()))
            .body()) {
      return lines
          .takeWhile(line -> !line.contains("suspended"))
          .filter(line -> line.matches("(id|data): .*"))
          .toList();
    }
  }

  @Test
  void aRequestQueuesBehindAnApprovalAndIsWithdrawn() {
    shop.awaitingApproval("queued", "");
    assertThat(
            api.with("Idempotency-Key", "second")
                .post(AT + "queued/turns?wait=0", order(5, ""))
                .status())
        .isEqualTo(202);
    JsonNode waiting = api.get(AT + "queued/waiting").json();
    assertThat(waiting.at("/calls/0/name").asText()).isEqualTo("large-refund");
    assertThat(waiting.at("/queued/0/requestId").asText()).isEqualTo("second");
    assertThat(api.get("/console/session?id=refunds%2Fqueued").text()).contains("Queued requests");
    assertThat(remote.detail(SessionId.parse("refunds/queued")).queued()).hasSize(1);
    assertThat(
            api.post(AT + "queued/withdraw", "{\"request\":\"second\",\"operator\":\"ops\"}")
                .status())
        .isEqualTo(204);
    assertThat(
            api.with("Idempotency-Key", "second").post(AT + "queued/turns", order(5, "")).error())
        .contains("withdrawn by ops");
    assertThat(api.get("/api/limits").json().path("limits")).isEmpty();
  }

  @Test
  void aScheduleIsSetListedPausedTriggeredAndRemoved() {
    String at = "/api/schedules/night%20shift";
    String body =
        order(5, "")
            .replaceFirst(
                "\\{",
                "{\"session\":\"refunds/scheduled\",\"cron\":\"0 3 1 1 *\",\"zone\":\"Asia/Tokyo\",\"overlap\":\"queue\",");
    assertThat(api.post(at, body.replace("Tokyo", "Nowhere")).error())
        .startsWith("400")
        .contains("Europe/Paris");
    assertThat(api.post(at, body.replace("queue", "stack")).error())
        .contains("overlap is one of [allow, queue, skip]");
    assertThat(api.post(at, body).json().path("next").asText()).endsWith("-12-31T18:00:00Z");
    assertThat(api.post(at + "/pause", "").json().get("next").isNull()).isTrue();
    assertThat(api.post(at + "/trigger", "").json().path("fired").asInt()).isOne();
    shop.awaitStatus(SessionId.parse("refunds/scheduled"), SessionStatus.IDLE);
    assertThat(api.post(at + "/resume", "").json().get("next").isNull()).isFalse();
    assertThat(api.get("/api/schedules").json().findValuesAsText("name"))
        .containsExactly("night shift");
    assertThat(api.post(at + "/remove", "").status()).isEqualTo(204);
    assertThat(api.post(at + "/pause", "").error()).startsWith("404");
  }

  @Test
  void listsAndTimelinesArePaged() {
    List<SessionId> ids =
        Stream.of("paged-a", "paged-b", "paged-c").map(name -> shop.idle(name, 3)).toList();
    JsonNode first = api.get("/api/sessions?prefix=refunds/paged&limit=2").json();
    JsonNode second =
        api.get("/api/sessions?prefix=refunds/paged&limit=2&after=" + first.path("next").asText())
            .json();
    assertThat(first.findValuesAsText("id")).containsExactly("refunds/paged-a", "refunds/paged-b");
    assertThat(second.findValuesAsText("id")).containsExactly("refunds/paged-c");
    assertThat(second.get("next").isNull()).isTrue();

    List<String> summaries = new ArrayList<>();
    for (String next = "1"; !next.equals("null"); ) {
      JsonNode page = api.get(AT + "paged-a/timeline?limit=2&from=" + next).json();
      summaries.addAll(page.findValuesAsText("summary"));
      next = page.get("next").asText();
    }
    assertThat(summaries).isEqualTo(shop.history(ids.get(0)));
    assertThat(api.get(AT + "paged-a/state?turn=2").json().at("/state/values/last-refund").asText())
        .isEqualTo("re-order-2");
    assertThat(api.get(AT + "paged-a/replay").json().path("parity").asBoolean()).isTrue();
    assertThat(api.get("/api/store").json().path("id").asText()).isEqualTo(shop.admin.storeId());
  }

  @ParameterizedTest
  @ValueSource(strings = {"a/b c+d%2F?e#f&g", ".", "..", "~..", "日本語😀\n", Shop.MARKUP})
  void aRemoteAdminGivesWhatTheLocalOneDoesWhateverTheName(String name) {
    SessionId id = shop.idle(name, 2);
    Function<Admin, List<Object>> reads =
        admin ->
            List.of(
                admin.find(id),
                admin.detail(id),
                admin.sessions(null, id.toString(), null, 5),
                Views.line(admin.timeline(id, 2, Long.MAX_VALUE)),
                Views.line(admin.state(id)),
                Views.line(admin.replay(id, 3)));
    assertThat(reads.apply(remote)).isEqualTo(reads.apply(shop.admin));
    assertThat(api.get(Urls.with("/console/session", "id", id)).status()).isEqualTo(200);
  }

  @Test
  void actionsTakeEffectAndAreRecordedUnderTheOperatorsName() {
    for (Resolution resolution :
        List.of(
            new Resolution.Happened("re-1"),
            new Resolution.Failed("no"),
            new Resolution.SendAgain())) {
      SessionId id = shop.inDoubt(resolution.getClass().getSimpleName());
      String key = api.get(AT + id.name()).json().at("/pending/0/key").asText();
      remote.resolve(id, shop.pendingCall(id), resolution, "ops");
      assertThat(shop.history(shop.awaitStatus(id, SessionStatus.IDLE)))
          .anyMatch(line -> line.endsWith("by ops"))
          .last()
          .asString()
          .startsWith(resolution instanceof Resolution.Failed ? "turn 1 failed" : "turn 1 ended");
      assertThat(Collections.frequency(shop.payments, key))
          .isEqualTo(resolution instanceof Resolution.SendAgain ? 2 : 1);
    }

    SessionId denied = shop.awaitingApproval("denied", "");
    String call = shop.pendingCall(denied);
    remote.answer(denied, call, new Approval(false, "on-call", "too much"));
    assertThatThrownBy(() -> remote.answer(denied, call, new Approval(true, "on-call", "")))
        .isInstanceOf(SessionException.Refused.class);
    assertThat(shop.history(shop.awaitStatus(denied, SessionStatus.IDLE)))
        .anyMatch(line -> line.endsWith("by on-call"))
        .last()
        .asString()
        .startsWith("turn 1 failed");

    SessionId diverged = shop.diverged("diverged");
    assertThat(api.get(AT + "diverged/divergence").json().at("/divergence/problem").asText())
        .contains("look-up-order");
    remote.cancel(diverged, null, "on-call", "old code");
    assertThat(shop.history(shop.awaitStatus(diverged, SessionStatus.IDLE)))
        .contains("turn 1 cancelled by on-call");

    SessionId parent = shop.idle("parent", 2);
    assertThat(shop.history(remote.fork(parent, 1, "child", "on-call")))
        .containsExactly("forked from turn 1 of refunds/parent by on-call");
    remote.erase(parent, "ops");
    assertThat(api.get(AT + "parent/state").error()).startsWith("410 erased");
  }

  @OnEachBackend
  void slowWorkOnTheStoreStillGivesItsResultOrItsError(Backend backend) {
    try (Shop slow = new Shop(backend.create(folder), "holdfast.http.keep-alive = 1ms")) {
      Admin admin = new RemoteAdmin(slow.url, Shop.TOKEN, "ops");
      Caller caller = new Caller(slow.url, api.headers());
      SessionId id = slow.idle("damaged", 3);
      String backup = folder.resolve("backup-" + backend).toString();
      assertThat(caller.post("/api/store/backup", Views.line(Map.of("folder", backup))).text())
          .contains("\"streams\":1");
      assertThatThrownBy(() -> admin.backup(backup, copied -> {}))
          .isInstanceOf(IllegalArgumentException.class)
          .hasMessageContaining(backup);

      slow.damage(id);
      assertThat(caller.get(AT + "damaged/state").error()).startsWith("409 quarantined");
      assertThat(caller.post("/api/store/verify", "").json().path("damage")).hasSize(2);
      assertThat(admin.repair(backup, checked -> {}))
          .extracting(Receipt::outcome)
          .containsExactly(Outcome.REPAIRED, Outcome.REPAIRED);
      assertThat(admin.receipts(id.streamId(), Long.MAX_VALUE, 10))
          .hasSize(2)
          .isEqualTo(slow.admin.receipts(null, Long.MAX_VALUE, 10));
      assertThat(caller.get("/api/receipts?limit=1").json().path("next").isNumber()).isTrue();
      assertThat(admin.verify(checked -> {}).isClean()).isTrue();
      assertThat(slow.history(id)).endsWith("repair by ops");

      SessionId headless = slow.idle("headless", 1);
      try (StorageFaults faults = StorageFaults.open(slow.database.location())) {
        faults.delete(Row.event(headless.streamId(), slow.admin.summary(headless).records()));
      }
      admin.acceptHead(headless.streamId(), "on-call");
      assertThat(slow.history(headless)).contains("accept-head by on-call");
    }
  }

  @Test
  void theScrubbersProgressAndTheMirrorsLagAreShown() {
    String config =
        "holdfast.repair.enabled = on\nholdfast.scrubber.pause = 50ms\nholdfast.mirror.url = "
            + Views.line(folder.resolve("mirror").toString());
    try (Shop mirrored = new Shop(Backend.H2.create(folder), config)) {
      mirrored.idle("copied", 1);
      Caller caller = new Caller(mirrored.url, api.headers());
      await()
          .atMost(Duration.ofSeconds(60))
          .untilAsserted(() -> {
            assertThat(caller.get("/console/store").text())
                .contains(">reachable<", "It has all of this node")
                .doesNotContain("None has finished");
            assertThat(caller.get("/api/store").json().at("/health/mirror/reachable").asBoolean())
                .isTrue();
          });
    }
  }
}
