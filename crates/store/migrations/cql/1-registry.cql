-- A kind is one partition. The API limits how many records it may hold.
CREATE TABLE IF NOT EXISTS records (
    kind text, name text, revision bigint, record text,
    PRIMARY KEY (kind, name)
);
