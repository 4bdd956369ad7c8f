"""A whole job beside what an analyst would write instead: the top pairs of each four weeks of Online Retail.

python -m benchmarks.analyst EXPORTS_FOLDER
"""

import argparse
import json
import os
import subprocess
import sys
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from benchmarks.reading import order_lines

_TURNS = 3
# Pairs are summed by the week first, which is the quick way to slide a window in SQL.
_SELF_JOIN = """
import duckdb, json, sys
duckdb.execute("SET enable_progress_bar = false")
print(json.dumps(duckdb.execute('''
    WITH sales AS (
        SELECT InvoiceNo AS basket, StockCode.upper() AS item, sum(Quantity * UnitPrice) AS value,
            min(date_trunc('week', InvoiceDate))::DATE AS week
        FROM read_csv(?, types = {'InvoiceNo': 'VARCHAR', 'StockCode': 'VARCHAR'})
        WHERE Quantity > 0 AND UnitPrice >= 0 GROUP BY ALL),
    pairs AS (
        SELECT a.week, a.item AS first, b.item AS second, sum(a.value + b.value) AS value
        FROM sales a JOIN sales b ON a.basket = b.basket AND a.item < b.item GROUP BY ALL),
    windows AS (
        SELECT week - 7 * back::INTEGER AS start, first, second, sum(value) AS value
        FROM pairs, range(4) AS steps(back) GROUP BY ALL)
    SELECT max(value, 20) FROM windows
    WHERE start BETWEEN (SELECT min(week) FROM sales) AND (SELECT max(week) - 21 FROM sales)
    GROUP BY start ORDER BY start
''', [sys.argv[1]]).fetchall()))
"""


def run(command: list[str]) -> tuple[float, int, bytes]:
    """A new process's seconds, peak megabytes and output."""
    began = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        output = process.stdout.read() if process.stdout else b""
        usage = os.wait4(process.pid, 0)[2]
    return time.perf_counter() - began, usage.ru_maxrss >> 10, output


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    header, lines = order_lines(parser.parse_args().folder)
    with TemporaryDirectory() as scratch:
        Path(path := f"{scratch}/online_retail.csv").write_bytes(header + b"".join(lines))
        options = ["--batch", "1w", "--min-items", "2", "--max-items", "2", "--returns", "drop", "--format", "jsonl"]
        commands = [sys.executable, "-m", "thudsweb", "mine", path, *options], [sys.executable, "-c", _SELF_JOIN, path]
        ours, theirs = zip(*([run(command) for command in commands] for _ in range(_TURNS)), strict=True)

    mined = [[round(row["utility"], 2) for row in json.loads(line)["itemsets"]] for line in ours[0][2].splitlines()]
    if mined != [[round(value, 2) for value in values] for (values,) in json.loads(theirs[0][2])]:
        raise SystemExit("The two answers differ.")
    seconds = [median(turn[0] for turn in turns) for turns in (ours, theirs)]
    print("| Program | Seconds | Peak MB | Times ours |\n|---|---|---|---|")
    for name, taken, turns in zip(("`thuds mine`", "A DuckDB self-join"), seconds, (ours, theirs), strict=True):
        print(f"| {name} | {taken:.2f} | {turns[0][1]:,} | {taken / seconds[0]:.1f} |")


if __name__ == "__main__":
    main()
