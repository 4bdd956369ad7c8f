"""Online Retail, pulled a day at a time, against one upload of it: python -m benchmarks.sources DATA_FOLDER

The folder holds online_retail.zip, with a CSV file for each day. This starts its own servers on loopback. On the way it
kills the pulling process with kill -9, and takes the source down.
"""

import argparse
import random
import statistics
import sys
import tempfile
import time
import zipfile
from contextlib import closing
from pathlib import Path
from typing import Any

from tests import stores
from tests.daily import DailyLoad, answers, joined
from tests.deployment import Deployment

STORES: dict[str, Any] = {
    "postgresql": stores.PostgreSQL,
    "mariadb": stores.MariaDB,
    "bucket": stores.Bucket,
    "folder": stores.Folder,
}
COLUMNS = """InvoiceNo varchar(12), StockCode varchar(20), Description varchar(80), Quantity integer,
    InvoiceDate timestamp, UnitPrice decimal(12, 3), CustomerID varchar(12), Country varchar(40)"""
QUERY = {"batch": "1w", "window": 4, "k": 50, "min_items": 2, "max_items": 3}
FAULTS = 6


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--from", dest="kinds", nargs="+", choices=STORES, default=["postgresql", "bucket"])
    parser.add_argument("--days", type=int, help="only the first days")
    parser.add_argument("--backfill", type=int, default=1, metavar="DAYS", help="put so many in the first pull")
    options = parser.parse_args()
    with zipfile.ZipFile(options.folder / "online_retail.zip") as archive:
        days = [archive.read(name) for name in sorted(archive.namelist())[: options.days]]
    days[: options.backfill] = [joined(days[: options.backfill])]

    print("| Source | Pulls | Killed in a pull | Outages | Median pull | Last pull | Windows equal to one upload's |")
    print("|---|---|---|---|---|---|---|")
    return sum(not load_daily(kind, days) for kind in options.kinds)


def load_daily(kind: str, days: list[bytes]) -> bool:
    chance = random.Random(1)
    faulty = chance.sample(range(1, len(days) - 1), FAULTS)
    kills, outages = faulty[2:], faulty[:2]
    interrupted, seconds = 0, [0.0]
    with tempfile.TemporaryDirectory() as folder, closing(STORES[kind](Path(folder))) as store, Deployment() as server:
        load = DailyLoad(server, store, COLUMNS, query="SELECT * FROM sales", cursor="InvoiceDate")
        for number, day in enumerate(days):
            load.sell(day)
            if number in kills:
                interrupted += load.pull_and_kill(chance.uniform(0, 0.7 * seconds[-1]))
                load.settle()
            elif number in outages:
                with store.outage():
                    assert load.pull()["error"]
            else:
                start = time.perf_counter()
                assert not (error := load.pull()["error"]), error
                seconds.append(time.perf_counter() - start)
        whole = server.upload(joined(days))
        expected, found = answers(server, whole, **QUERY), answers(server, load.dataset, **QUERY)
    equal = sum(one == other for one, other in zip(expected, found, strict=False))
    times = f"{statistics.median(seconds[1:]):.2f} s | {seconds[-1]:.2f} s"
    print(
        f"| {kind} | {len(days)} | {interrupted} | {len(outages)} | {times} | {equal} of {len(expected)} |", flush=True
    )
    return expected == found


if __name__ == "__main__":
    sys.exit(main())
