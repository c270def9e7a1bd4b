-- Like the lists, these are written before the link. They are complete once the upgrade is finished.

-- In place of a list for each destination, which took three writes for a link.
CREATE TABLE IF NOT EXISTS link_urls (
    url bigint, created_at bigint, id bigint, domain text, code text,
    PRIMARY KEY (url, created_at, id)
) WITH CLUSTERING ORDER BY (created_at DESC, id DESC);

-- For a tag's report. A row that is `settled` need not be checked against its link.
CREATE TABLE IF NOT EXISTS tag_links (
    tag text, part int, id bigint, domain text, code text, settled boolean,
    PRIMARY KEY ((tag, part), id)
);

-- The search index, which src/scylla/links/index describes.
CREATE TABLE IF NOT EXISTS search_head (
    id int PRIMARY KEY, open_epoch bigint, unflushed bigint
);
INSERT INTO search_head (id, open_epoch, unflushed) VALUES (0, 0, 0) IF NOT EXISTS;

CREATE TABLE IF NOT EXISTS search_inbox (
    epoch bigint, name bigint, links int, body blob,
    PRIMARY KEY (epoch, name)
) WITH gc_grace_seconds = 3600;

CREATE TABLE IF NOT EXISTS search_terms (
    bucket int, volume bigint, segment bigint, body blob,
    PRIMARY KEY ((bucket, volume), segment)
);

CREATE TABLE IF NOT EXISTS search_links (
    segment bigint, part int, body blob,
    PRIMARY KEY (segment, part)
);
