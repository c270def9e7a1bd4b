-- The tags that tombstones carried, so that a tag's report keeps their clicks.
CREATE TABLE deleted_link_tags (
    tag    TEXT    NOT NULL,
    id     INTEGER NOT NULL,
    domain TEXT    NOT NULL,
    PRIMARY KEY (tag, id)
) WITHOUT ROWID;
