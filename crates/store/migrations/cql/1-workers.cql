-- At most 1,024 rows, with no TTL: each says how far a worker's time is spoken for.
CREATE TABLE IF NOT EXISTS workers (node int PRIMARY KEY, revision bigint, record text);
