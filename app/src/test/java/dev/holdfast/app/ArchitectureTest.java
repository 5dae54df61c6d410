package dev.holdfast.app;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What each module must know nothing of. */
class ArchitectureTest {
  private static final JavaClasses PRODUCT =
      new ClassFileImporter()
          .withImportOption(
              location -> !location.contains("test-classes") && !location.contains("-tests.jar"))
          .importPackages("dev.holdfast");

  @ParameterizedTest
  @CsvSource({
    "dev.holdfast.guard.., dev.holdfast.persistence.. dev.holdfast.session.. dev.holdfast.faults.. dev.holdfast.app.. org.apache.pekko.. java.sql.. java.nio.file.. java.net..",
    "dev.holdfast.persistence.., dev.holdfast.session.. dev.holdfast.faults.. dev.holdfast.app..",
    "dev.holdfast.session.., dev.holdfast.persistence.internal.. dev.holdfast.faults.. dev.holdfast.app.. java.sql.. javax.sql..",
    "dev.holdfast.session.internal.fold.., org.apache.pekko.. java.nio.file.. java.net.. dev.holdfast.session.internal.turn..",
    "dev.holdfast.session.internal.turn.., org.apache.pekko..",
    "dev.holdfast.session.internal.session.., org.apache.pekko..",
    "dev.holdfast.faults.., dev.holdfast.app.. picocli..",
    "dev.holdfast.operator.., dev.holdfast.app.. dev.holdfast.faults.. dev.holdfast.persistence.internal.. dev.holdfast.session.internal.. picocli.. java.sql..",
    "dev.holdfast.app.., dev.holdfast.faults.. dev.holdfast.persistence.internal.. dev.holdfast.session.internal.."
  })
  void dependenciesPointOneWay(String from, String forbidden) {
    noClasses()
        .that()
        .resideInAPackage(from)
        // These deal with the application's own database.
        .and()
        .haveNameNotMatching(".*\\.(Outcomes|Calls\\$Update|Transactions|TransactionTable)(\\$.*)?")
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage(forbidden.split(" ", -1))
        .check(PRODUCT);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "dev.holdfast.(*).internal.(**)",
        "dev.holdfast.guard.(**)",
        "dev.holdfast.faults.(**)",
        "dev.holdfast.app.(**)"
      })
  void packagesFormNoCircle(String packages) {
    slices().matching(packages).should().beFreeOfCycles().check(PRODUCT);
  }
}
