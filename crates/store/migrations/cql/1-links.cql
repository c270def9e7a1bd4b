-- Only conditional writes touch this table. `link` is JSON, and so is `event`, the change that made this version.
CREATE TABLE IF NOT EXISTS links (
    domain text, code text, id bigint, version bigint, link text, event text,
    PRIMARY KEY ((domain, code))
);

-- The next six are written before the link, and checked against it when they are read.
CREATE TABLE IF NOT EXISTS link_ids (
    id bigint PRIMARY KEY, domain text, code text, purged boolean
);

CREATE TABLE IF NOT EXISTS link_spellings (
    domain text, folded text, code text, id bigint,
    PRIMARY KEY ((domain, folded), code, id)
);

-- A list is a tree: periods of three days, minutes of 65.5 seconds, then entries. `minute` is of the creation date,
-- and `minted` is the minute of the link's ID. So a partition holds what was written in one minute at most, even
-- when an import gives millions of links one date.
CREATE TABLE IF NOT EXISTS list_periods (
    list text, period bigint,
    PRIMARY KEY (list, period)
) WITH CLUSTERING ORDER BY (period DESC);

CREATE TABLE IF NOT EXISTS list_minutes (
    list text, period bigint, minute bigint, minted set<bigint>,
    PRIMARY KEY ((list, period), minute)
) WITH CLUSTERING ORDER BY (minute DESC);

CREATE TABLE IF NOT EXISTS list_entries (
    list text, minute bigint, minted bigint, created_at bigint, id bigint, domain text, code text,
    PRIMARY KEY ((list, minute, minted), created_at, id)
) WITH CLUSTERING ORDER BY (created_at DESC, id DESC);

CREATE TABLE IF NOT EXISTS tag_names (
    shard int, tag text,
    PRIMARY KEY (shard, tag)
);

-- Every event of a link but its last, which is in its row.
CREATE TABLE IF NOT EXISTS link_history (
    link bigint, volume bigint, version bigint, event text,
    PRIMARY KEY ((link, volume), version)
) WITH CLUSTERING ORDER BY (version DESC);

CREATE TABLE IF NOT EXISTS reservations (
    name text PRIMARY KEY, link bigint, reservation text
);
