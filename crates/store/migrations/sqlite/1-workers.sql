-- A row is never deleted: it says how far a worker's time is spoken for.
CREATE TABLE workers (
    node     INTEGER PRIMARY KEY,
    revision INTEGER NOT NULL,
    record   TEXT    NOT NULL
);
