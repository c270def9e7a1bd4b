-- `position` is created_at in milliseconds, shifted left by 16 bits, plus a count within that millisecond. So the
-- table and each of its indexes is already in the order of a list.
CREATE TABLE links (
    position INTEGER PRIMARY KEY,
    id       INTEGER NOT NULL,
    domain   TEXT    NOT NULL,
    code     TEXT    NOT NULL,
    folded   TEXT,              -- only for a chosen code
    url_hash INTEGER NOT NULL,
    link     TEXT    NOT NULL   -- JSON
);
CREATE UNIQUE INDEX links_by_code   ON links (domain, code);
CREATE UNIQUE INDEX links_by_id     ON links (id);
CREATE INDEX        links_by_domain ON links (domain);
CREATE INDEX        links_by_url    ON links (url_hash);
CREATE INDEX        links_by_folded ON links (domain, folded) WHERE folded IS NOT NULL;

-- Tombstones are in neither of these two.
CREATE TABLE link_tags (
    tag      TEXT    NOT NULL,
    position INTEGER NOT NULL,
    id       INTEGER NOT NULL,
    domain   TEXT    NOT NULL,
    PRIMARY KEY (tag, position)
) WITHOUT ROWID;
CREATE VIRTUAL TABLE link_terms USING fts5 (terms, content = '', detail = none, columnsize = 0, tokenize = ascii);

CREATE TABLE link_history (
    link    INTEGER NOT NULL,
    version INTEGER NOT NULL,
    event   TEXT    NOT NULL,
    PRIMARY KEY (link, version)
) WITHOUT ROWID;

CREATE TABLE purged_links (id INTEGER PRIMARY KEY);

CREATE TABLE reservations (
    name        TEXT PRIMARY KEY,
    expires_at  INTEGER NOT NULL,
    reservation TEXT    NOT NULL
);
CREATE INDEX reservations_by_expiry ON reservations (expires_at);
