-- The tags that tombstones carried, so that a tag's report keeps their clicks.
CREATE TABLE deleted_link_tags (
    tag    TEXT    NOT NULL,
    id     INTEGER NOT NULL,
    domain TEXT    NOT NULL,
    PRIMARY KEY (tag, id)
) WITHOUT ROWID;

-- Computed, so that they are right whichever version writes the row. `instr` spares most links the parsing.
ALTER TABLE links ADD COLUMN workspace TEXT AS (
    coalesce(iif(instr(link, '"workspace"') AND json_valid(link), link ->> 'workspace', NULL), 'default')
);
ALTER TABLE links ADD COLUMN owner TEXT AS (iif(instr(link, '"owner"') AND json_valid(link), link ->> 'owner', NULL));
CREATE INDEX links_by_workspace ON links (workspace);
CREATE INDEX links_by_part      ON links (workspace, domain) WHERE workspace <> 'default';
CREATE INDEX links_by_owner     ON links (workspace, owner) WHERE owner IS NOT NULL;
CREATE INDEX deleted_links      ON links (workspace) WHERE instr(link, '"deleted"');
CREATE INDEX dead_links         ON links (workspace) WHERE instr(link, '"dead_destinations"');
