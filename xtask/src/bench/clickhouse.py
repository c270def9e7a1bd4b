"""ClickHouse's side of `cargo xtask bench clickhouse`.

It loads a table of clicks and prints what that cost. Then it reads conditions, one on each line, and prints a report's
figures for each. Every answer is a line of JSON.
"""

import json
import sys
import time
from pathlib import Path

from chdb.session import Session

TEXTS = "country referrer browser os device utm_source utm_medium utm_campaign".split()
DIMENSIONS = [*TEXTS, "city", "source", "variant"]
# ClickHouse advises inserts of this size, and its own buffering makes such.
ROWS_AN_INSERT = 100_000


def columns(texts: list[str]) -> str:
    dimensions = ", ".join(f"{name} LowCardinality(String)" for name in texts)
    return f"link UInt64, at DateTime64(3, 'UTC'), bot Bool, visitor UInt64, {dimensions}"


def number(session: Session, query: str) -> int:
    return int(str(session.query(query, "CSV")))


def load(session: Session, rows: Path) -> dict[str, float]:
    session.query("SET date_time_input_format = 'best_effort'")
    # Parsed before the clock starts, and in the order of the file.
    session.query(f"CREATE TABLE parsed (n UInt64, {columns(TEXTS)}) ENGINE MergeTree ORDER BY n")
    source = f"file('{rows}', TSV, $${columns(TEXTS)}$$)"
    session.query(f"INSERT INTO parsed SELECT rowNumberInAllBlocks(), * FROM {source} SETTINGS max_threads = 1")
    session.query("OPTIMIZE TABLE parsed FINAL")
    session.query("CREATE TABLE tags ENGINE MergeTree ORDER BY tag AS SELECT DISTINCT 'campaign' tag, link FROM parsed")
    session.query(
        f"CREATE TABLE clicks ({columns(DIMENSIONS)}) ENGINE MergeTree PARTITION BY toYYYYMM(at) ORDER BY (link, at)"
    )
    session.query("ALTER TABLE clicks MODIFY COLUMN at CODEC(Delta, ZSTD)")

    count, cpu = number(session, "SELECT count() FROM parsed"), time.process_time()
    names = ", ".join(["link", "at", "bot", "visitor", *TEXTS])
    for first in range(0, count, ROWS_AN_INSERT):
        some = f"n >= {first} AND n < {first + ROWS_AN_INSERT}"
        session.query(f"INSERT INTO clicks ({names}) SELECT {names} FROM parsed WHERE {some}")
    # Firn is charged for its merges too.
    session.query("OPTIMIZE TABLE clicks FINAL")
    cpu = time.process_time() - cpu
    size = number(session, "SELECT sum(bytes_on_disk) FROM system.parts WHERE active AND table = 'clicks'")
    return {"cpu": cpu, "bytes": size}


def report(session: Session, condition: str) -> dict[str, object]:
    """What Firn's report holds: totals, visitors, clicks by day, and the ten commonest values of each dimension."""
    began, keys = time.perf_counter(), ["day", *DIMENSIONS]
    totals = f"SELECT countIf(NOT bot), countIf(bot), uniqIf(visitor, NOT bot) FROM clicks WHERE {condition}"
    clicks, bots, visitors = map(int, str(session.query(totals, "CSV")).split(","))
    shares = f"""
        SELECT grouping({", ".join(keys)}) AS part, toDate(at, 'Asia/Kathmandu') AS day, {", ".join(DIMENSIONS)},
            count() AS clicks
        FROM clicks WHERE NOT bot AND {condition}
        GROUP BY GROUPING SETS ({", ".join(f"({key})" for key in keys)})
        ORDER BY part, clicks DESC LIMIT 10 BY part, day"""
    lines = str(session.query(shares, "JSONEachRow")).splitlines()
    seconds = time.perf_counter() - began
    referrer = next(share for share in map(json.loads, lines) if share["referrer"])
    top = {"value": referrer["referrer"], "clicks": int(referrer["clicks"])}
    return {"seconds": seconds, "clicks": clicks, "bots": bots, "visitors": visitors, "top_referrer": top}


def main() -> None:
    rows = Path(sys.argv[1])
    session = Session(str(rows.with_name("clickhouse")))
    print(json.dumps(load(session, rows)), flush=True)
    for condition in sys.stdin:
        print(json.dumps(report(session, condition)), flush=True)


main()
