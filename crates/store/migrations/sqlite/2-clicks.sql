-- A manifest for each shard. The other tables hold the shard in their epochs and days.
CREATE TABLE click_manifests (
    id         INTEGER PRIMARY KEY,
    revision   INTEGER NOT NULL,
    open_epoch INTEGER NOT NULL,
    body       BLOB    NOT NULL
);
INSERT INTO click_manifests SELECT * FROM click_head;
DROP TABLE click_head;
ALTER TABLE click_manifests RENAME TO click_head;
