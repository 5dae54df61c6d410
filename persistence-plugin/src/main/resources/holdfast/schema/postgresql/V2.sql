-- A row for each process that runs sessions. Times are the database's own, in epoch milliseconds.
CREATE TABLE IF NOT EXISTS @holdfast_lease (
  id BIGINT PRIMARY KEY,
  renewed_at BIGINT NOT NULL,
  lasts BIGINT NOT NULL,
  machine VARCHAR NOT NULL,
  pid BIGINT NOT NULL
);

INSERT INTO @holdfast_schema VALUES (2) ON CONFLICT DO NOTHING;
