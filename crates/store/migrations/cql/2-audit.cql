-- A period is 17.5 minutes, which keeps a partition small while links are made at full speed.
CREATE TABLE IF NOT EXISTS audit_periods (
    workspace text, period bigint,
    PRIMARY KEY (workspace, period)
) WITH CLUSTERING ORDER BY (period DESC);

-- `entry` is JSON.
CREATE TABLE IF NOT EXISTS audit_entries (
    workspace text, period bigint, at bigint, serial bigint, entry text,
    PRIMARY KEY ((workspace, period), at, serial)
) WITH CLUSTERING ORDER BY (at DESC, serial DESC);
