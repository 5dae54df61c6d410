-- The run of the database in which the store was last compared with its mirror.
ALTER TABLE @holdfast_store ADD COLUMN IF NOT EXISTS compared_in VARCHAR DEFAULT '' NOT NULL;

-- Whether the file's free space may hold erased values. It may, if an earlier release erased any.
ALTER TABLE @holdfast_store ADD COLUMN IF NOT EXISTS holds_erased BOOLEAN DEFAULT FALSE NOT NULL;
UPDATE @holdfast_store SET holds_erased = TRUE WHERE EXISTS (SELECT 1 FROM @holdfast_head WHERE erased);

MERGE INTO @holdfast_schema VALUES (2);
