-- `writers` holds the tokens of the latest writes, so that one which timed out can find out whether it was applied.
CREATE TABLE IF NOT EXISTS link_usage (
    link bigint PRIMARY KEY, used bigint, writers blob
);
