CREATE TABLE records (
    kind     TEXT    NOT NULL,
    name     TEXT    NOT NULL,
    revision INTEGER NOT NULL,
    record   TEXT    NOT NULL,
    PRIMARY KEY (kind, name)
) WITHOUT ROWID;
