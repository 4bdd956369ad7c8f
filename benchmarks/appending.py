"""Appending days with returns and amended orders, against reading all the files together.

python -m benchmarks.appending [--days 400] [--lines-a-day 25000] [--daily]

The last three days are appended to the others in the library. With `--daily`, a real server on loopback is sent
every day by itself.
"""

import argparse
import time
from collections.abc import Iterator
from datetime import date, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from miner.data.ledger import Ledger
from miner.data.totals import totals
from miner.readers import Reading, read
from tests.deployment import Deployment, until

HEADER = "Order,Date,Customer,SKU,Product,Quantity,Unit Price,Country\n"
ITEMS, CUSTOMERS, BASKET = 4_000, 50_000, 20


def write_days(folder: Path, days: int, lines: int) -> Iterator[Path]:
    """A day's file amends ten orders of the day before, and one line in fifty returns a sale of the last 30 days."""
    rng, sales, orders = np.random.default_rng(0), [], lines // BASKET
    for day in range(days):
        order = np.repeat(np.arange(orders), BASKET)
        customer, item = rng.integers(1, CUSTOMERS, orders)[order], (ITEMS * rng.random(len(order)) ** 2).astype(int)
        when = np.full(len(order), day)
        sales.append(today := np.array([day * lines + order, when, customer, item, rng.integers(1, 7, len(order))]))
        parts = [today]
        if len(sales := sales[-30:]) > 1:
            returns = np.concatenate(
                [each[:, rng.integers(0, len(order), 1 + lines // 1_500)] for each in sales], axis=1
            )
            returns[0], returns[1], returns[4] = day * lines + orders + np.arange(returns.shape[1]), day, -1
            parts = [sales[-2][:, : 10 * BASKET] * [[1], [1], [1], [1], [2]], today, returns]
        dates = {each: date(2024, 1, 1) + timedelta(each) for each in (day - 1, day)}
        rows = (
            f"{order},{dates[when]},{customer},S{item},Product {item},{count},"
            f"{1 + item % 40}.{item % 100:02},C{customer % 9}\n"
            for order, when, customer, item, count in np.concatenate(parts, axis=1).T.tolist()
        )
        (path := folder / f"day{day + 1}.csv").write_text(HEADER + "".join(rows))
        yield path


def megabytes(folder: Path) -> float:
    return sum({(info := path.stat()).st_ino: info.st_size for path in folder.rglob("*")}.values()) / 2**20


def in_the_library(folder: Path, files: list[Path]) -> None:
    print("| Read | Lines | Seconds | CPU seconds | Stored, MB |\n|---|--:|--:|--:|--:|")

    def timed(name: str, sources: list[Path], onto: Path | None) -> Reading:
        wall, cpu = time.perf_counter(), time.process_time()
        reading = read(sources, onto=Ledger.load(onto) if onto else None, left_out=folder / "left-out.csv")
        reading.ledger.save(folder / name)
        wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
        print(
            f"| {name} | {reading.reconciliation.lines:,} | {wall:.2f} | {cpu:.2f} | {megabytes(folder / name):,.0f} |",
            flush=True,
        )
        return reading

    reading = timed(stored := "All but three days", files[:-3], None)
    for path in files[-3:]:
        reading, stored = timed(f"Day {path.stem[3:]}", [path], folder / stored), f"Day {path.stem[3:]}"
    together = timed("All together", files, None)
    ours, theirs = (
        (totals(each.ledger), set(each.reconciliation.entries), each.ledger.starts.tobytes())
        for each in (reading, together)
    )
    if ours != theirs:
        raise SystemExit("Appending differs from reading all the files together.")


def daily(files: list[Path]) -> None:
    print("| Files | Lines | Append, s | Page, s | Uploads, MB | Ledgers, MB |\n|--:|--:|--:|--:|--:|--:|")
    with Deployment() as server:
        dataset = server.upload(files[0].read_bytes())
        address, folder = f"/api/datasets/{dataset}", server.home / "datasets" / dataset
        for count, path in enumerate(files[1:], 2):
            began = time.perf_counter()
            server.http.post(f"{address}/files", files={"file": (path.name, path.read_bytes())}).raise_for_status()
            until(lambda: server.get(address)["status"] != "importing")
            ready = time.perf_counter()
            if len((state := server.get(address))["files"]) != count or state["status"] != "ready":
                raise SystemExit(f"{path.name} was not added: {state['error'] or state['question']}")
            if count % max(len(files) // 8, 1) == 0:
                page = server.http.get(f"/datasets/{dataset}").raise_for_status().elapsed.total_seconds()
                sizes = " | ".join(f"{megabytes(folder / part):,.0f}" for part in ("uploads", "ledgers"))
                print(f"| {count} | {state['lines']:,} | {ready - began:.2f} | {page:.2f} | {sizes} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--days", type=int, default=400)
    parser.add_argument("--lines-a-day", type=int, default=25_000)
    parser.add_argument("--daily", action="store_true")
    options = parser.parse_args()
    with TemporaryDirectory() as scratch:
        files = list(write_days(Path(scratch), options.days, options.lines_a_day))
        if options.daily:
            daily(files)
        else:
            in_the_library(Path(scratch), files)


if __name__ == "__main__":
    main()
