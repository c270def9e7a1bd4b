CREATE TABLE audit (
    workspace TEXT    NOT NULL,
    at        INTEGER NOT NULL,
    serial    INTEGER NOT NULL,
    entry     TEXT    NOT NULL,   -- JSON
    PRIMARY KEY (workspace, at, serial)
) WITHOUT ROWID;
