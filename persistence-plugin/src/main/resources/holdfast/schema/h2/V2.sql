-- One process has the file, so it needs no table of leases. The version keeps out releases that
-- cannot read records of format r2.
MERGE INTO @holdfast_schema VALUES (2);
