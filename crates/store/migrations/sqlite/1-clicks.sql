-- The blobs of the engine in src/clicks.
CREATE TABLE click_head (
    id         INTEGER PRIMARY KEY CHECK (id = 0),
    revision   INTEGER NOT NULL,
    open_epoch INTEGER NOT NULL,
    body       BLOB    NOT NULL
);

CREATE TABLE click_inbox (
    epoch  INTEGER NOT NULL,
    name   BLOB    NOT NULL,
    weight INTEGER NOT NULL,
    body   BLOB    NOT NULL,
    PRIMARY KEY (epoch, name)
);

CREATE TABLE click_receipts (
    batch  BLOB    NOT NULL,
    length INTEGER NOT NULL,
    epoch  INTEGER NOT NULL,
    until  INTEGER NOT NULL,
    PRIMARY KEY (batch, length)
) WITHOUT ROWID;
CREATE INDEX click_receipts_by_expiry ON click_receipts (until);

CREATE TABLE click_pages (
    run    INTEGER NOT NULL,
    number INTEGER NOT NULL,
    body   BLOB    NOT NULL,
    PRIMARY KEY (run, number)
);

CREATE TABLE click_shelves (
    day         INTEGER NOT NULL,
    run         INTEGER NOT NULL,
    description TEXT    NOT NULL,
    PRIMARY KEY (day, run)
) WITHOUT ROWID;

CREATE TABLE salts (
    day   INTEGER PRIMARY KEY,
    salt  BLOB    NOT NULL,
    until INTEGER NOT NULL
);
