package dev.holdfast.persistence.internal.query;

import com.typesafe.config.Config;
import org.apache.pekko.actor.ExtendedActorSystem;
import org.apache.pekko.persistence.jdbc.query.javadsl.JdbcReadJournal;
import org.apache.pekko.persistence.query.ReadJournalProvider;
import org.apache.pekko.persistence.query.javadsl.ReadJournal;

/** Pekko makes this by reflection. */
public final class SettledReadJournalProvider implements ReadJournalProvider {
  private final SettledReadJournal journal;

  public SettledReadJournalProvider(ExtendedActorSystem system, Config config, String path) {
    journal = new SettledReadJournal(config, path, system);
  }

  @Override
  public org.apache.pekko.persistence.query.scaladsl.ReadJournal scaladslReadJournal() {
    return journal;
  }

  @Override
  public ReadJournal javadslReadJournal() {
    return new JdbcReadJournal(journal);
  }
}
