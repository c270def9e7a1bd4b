-- Events that wait for webhooks, their deliveries, and the index of conversions. `body` is JSON.
-- A queue is deleted a group at a time, so no read wades through tombstones.
CREATE TABLE IF NOT EXISTS grouped_rows (
    group_name text, name text, body text,
    PRIMARY KEY (group_name, name)
);
