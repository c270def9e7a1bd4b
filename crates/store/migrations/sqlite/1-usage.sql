CREATE TABLE link_usage (
    link INTEGER PRIMARY KEY,
    used INTEGER NOT NULL
);
