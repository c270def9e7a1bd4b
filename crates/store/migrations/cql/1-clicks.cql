-- The blobs of the engine in src/clicks. Rows are only ever deleted by the partition, and a deleted partition is not
-- read again, so no read wades through tombstones.
CREATE TABLE IF NOT EXISTS click_head (
    id int PRIMARY KEY, revision bigint, open_epoch bigint, body blob
);

-- Writers stop adding to an epoch that is full.
CREATE TABLE IF NOT EXISTS click_inbox (
    epoch bigint, name blob, weight bigint, body blob,
    PRIMARY KEY (epoch, name)
) WITH gc_grace_seconds = 3600;

-- Rows have a TTL.
CREATE TABLE IF NOT EXISTS click_receipts (
    batch_id blob, length int, epoch bigint, until bigint,
    PRIMARY KEY (batch_id, length)
);

-- A part is 32 pages.
CREATE TABLE IF NOT EXISTS click_pages (
    run bigint, part int, number int, body blob,
    PRIMARY KEY ((run, part), number)
);

-- A row for every 131,072 clicks of the day, at most.
CREATE TABLE IF NOT EXISTS click_shelves (
    day int, run bigint, description text,
    PRIMARY KEY (day, run)
);

-- Rows have a TTL, and nothing is deleted, so an expired salt need not wait for a repair.
CREATE TABLE IF NOT EXISTS salts (
    day int PRIMARY KEY, salt blob
) WITH gc_grace_seconds = 3600;
