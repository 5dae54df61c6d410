-- A row for each process that runs sessions. Times are the database's own, in epoch milliseconds.
CREATE TABLE IF NOT EXISTS @holdfast_lease (
  id BIGINT PRIMARY KEY,
  renewed_at BIGINT NOT NULL,
  lasts BIGINT NOT NULL,
  machine VARCHAR NOT NULL,
  pid BIGINT NOT NULL
);

-- A row for each process that uses a limit, with the places that it holds. It runs out as a lease does.
CREATE TABLE IF NOT EXISTS @holdfast_share (
  name VARCHAR NOT NULL,
  process BIGINT NOT NULL,
  renewed_at BIGINT NOT NULL,
  lasts BIGINT NOT NULL,
  places INTEGER NOT NULL,
  held INTEGER NOT NULL,
  waiting INTEGER NOT NULL,
  waiting_since BIGINT NOT NULL,
  PRIMARY KEY (name, process)
);

-- A seal must cover the bytes on disk, so the database compresses nothing.
ALTER TABLE @event_journal
  ALTER persistence_id SET STORAGE EXTERNAL, ALTER writer SET STORAGE EXTERNAL, ALTER adapter_manifest SET STORAGE EXTERNAL,
  ALTER event_ser_manifest SET STORAGE EXTERNAL, ALTER event_payload SET STORAGE EXTERNAL, ALTER sealed_tags SET STORAGE EXTERNAL,
  ALTER meta_ser_manifest SET STORAGE EXTERNAL, ALTER meta_payload SET STORAGE EXTERNAL, ALTER seal SET STORAGE EXTERNAL;
ALTER TABLE @snapshot
  ALTER persistence_id SET STORAGE EXTERNAL, ALTER snapshot_ser_manifest SET STORAGE EXTERNAL, ALTER snapshot_payload SET STORAGE EXTERNAL,
  ALTER meta_ser_manifest SET STORAGE EXTERNAL, ALTER meta_payload SET STORAGE EXTERNAL, ALTER seal SET STORAGE EXTERNAL;
ALTER TABLE @holdfast_receipt ALTER content SET STORAGE EXTERNAL;
-- Whether no row is left that it compressed before.
ALTER TABLE @holdfast_store ADD COLUMN IF NOT EXISTS uncompressed BOOLEAN DEFAULT FALSE NOT NULL;

-- The run of the database in which the store was last compared with its mirror.
ALTER TABLE @holdfast_store ADD COLUMN IF NOT EXISTS compared_in VARCHAR DEFAULT '' NOT NULL;

-- The version is also kept outside the table's own page, which can be damaged.
COMMENT ON TABLE @holdfast_schema IS '2';
INSERT INTO @holdfast_schema VALUES (2) ON CONFLICT DO NOTHING;
