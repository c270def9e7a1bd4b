-- Events that wait for webhooks, their deliveries, and the index of conversions. `body` is JSON.
CREATE TABLE grouped_rows (
    group_name TEXT NOT NULL,
    name       TEXT NOT NULL,
    body       TEXT NOT NULL,
    PRIMARY KEY (group_name, name)
);
