"""The ranking by excess, scored on baskets that it has not seen, and its speed.

python -m benchmarks.excess quality SHOPS_FOLDER
python -m benchmarks.excess speed [EXPORTS_FOLDER]
"""

import argparse
import subprocess
import sys
import tracemalloc
import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import miner
from benchmarks.library import Row, best_seconds
from miner.data.baskets import Baskets
from miner.data.catalog import Catalog
from miner.data.ledger import Ledger, Measure
from miner.simulate import Shop
from tests.shuffling import shuffled

# Baskets in a window, and the least baskets of a row ranked by utility.
SHOPS = {
    "giftware": (1_600, 30),
    "grocer_types": (12_000, 30),
    "groceries": (2_000, 30),
    "bakery": (1_600, 10),
    "restaurant": (360, 3),
    "pizza": (1_600, 5),
}
SHUFFLES = 5


def rows_of(baskets: Baskets, catalog: Catalog, query: miner.Query) -> list[miner.Itemset]:
    ledger = Ledger(baskets.starts, baskets.items, catalog, {"value": Measure(baskets.values, 0)})
    return miner.mine(ledger, query=query)[0].itemsets


def covered(baskets: Baskets, catalog: Catalog, rows: list[miner.Itemset]) -> tuple[int, list[int]]:
    """The value of the lines in any row, and each row's baskets. Plain numpy, so it shares nothing with the miner."""
    owners, marked, counts = baskets.owners(), np.zeros(len(baskets.items), bool), []
    for row in rows:
        lines = np.isin(baskets.items, [catalog.match(label)[0] for label in row.items])
        whole = np.bincount(owners[lines], minlength=baskets.size) == len(row.items)
        marked |= lines & whole[owners]
        counts.append(int(whole.sum()))
    return int(baskets.values[marked].sum()), counts


def quality(path: Path, size: int, least: int) -> list[str]:
    by_excess = miner.Query(rank="excess", max_items=3)
    by_utility = miner.Query(min_items=2, max_items=3, min_baskets=least)
    results = miner.mine(path, query=by_excess, batch=size // 4)
    log = results.ledger.select(by_excess)
    gains: dict[str, list[float]] = {"utility": [], "excess": []}
    held, false = [], []
    for first in range(0, log.baskets.size - 2 * size, size):
        seen, unseen = log.baskets.slice(first, first + size), log.baskets.slice(first + size, first + 2 * size)
        nulls = [shuffled(unseen, seed) for seed in range(SHUFFLES)]
        false += [any(row.confirmed for row in rows_of(null, log.catalog, by_excess)) for null in nulls]
        for query in (by_utility, by_excess):
            rows = rows_of(seen, log.catalog, query)
            value, counts = covered(unseen, log.catalog, rows)
            values, chance = zip(*(covered(null, log.catalog, rows) for null in nulls), strict=True)
            gains[query.rank].append(100 * (value - float(np.mean(values))) / unseen.values.sum())
            outcomes = zip(rows, counts, np.mean(chance, axis=0), strict=True)
            held += [count > mean + 1.645 * mean**0.5 for row, count, mean in outcomes if row.confirmed]

    inside = []
    for window in range(len(results) - 5):
        later = log.baskets.slice((window + 4) * size // 4, (window + 8) * size // 4)
        if forecasts := results.track_record(window).forecasts:
            _, counts = covered(later, log.catalog, results[window].itemsets)
            inside += [low <= count <= high for ((low, high), _), count in zip(forecasts, counts, strict=True)]
    return [
        f"{size:,}",
        *(f"{np.mean(each):.2f}" for each in gains.values()),
        f"{np.mean(held):.0%} of {len(held)}" if held else "none",
        f"{sum(false)} of {len(false)}",
        f"{np.mean(inside):.0%}",
    ]


def speed(exports: Path | None) -> Iterator[Row]:
    if exports:
        path = exports / "online_retail.zip"
        results = miner.mine(path, rank="excess", batch="1w", suggest=True)
        yield f"Online Retail's {len(results)} weekly windows", f"{best_seconds(lambda: list(results)):.2f} s"
        whole = miner.mine(results.ledger)
        yield "Every item's offers, from all of Online Retail", f"{best_seconds(whole.offers):.2f} s"
        for name, *options in (("mine", "--rank", "excess", "--batch", "1w", "--suggest"), ("offers",)):
            command = [sys.executable, "-m", "thudsweb", name, str(path), *options, "--format", "jsonl"]
            seconds = best_seconds(lambda: subprocess.run(command, check=True, capture_output=True))  # noqa: B023
            yield f"`thuds {name}` on it, with starting and reading", f"{seconds:.2f} s"
    for batch, window in ((5_000, 4), (1_000, 20)):
        stream = miner.mine(Shop(items=5_000, basket_size=7).ledger(100_000), rank="excess", batch=batch, window=window)
        rate = len(stream) * batch / best_seconds(lambda: list(stream))  # noqa: B023
        yield f"A simulated shop of 5,000 items, windows of {window} x {batch:,}", f"{rate:,.0f} baskets a second"
    large = miner.mine(Shop("chainstore", items=50_000).ledger(1_000_000), rank="excess")
    for name, work in (("One window", lambda: list(large)), ("Every item's offers", large.offers)):
        tracemalloc.start()
        work()
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        yield f"{name}: a million baskets, 50,000 items", f"{best_seconds(work):.2f} s, {peak >> 20} MB"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("what", choices=("quality", "speed"))
    parser.add_argument("folder", nargs="?", type=Path)
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    if args.what == "speed":
        print("| Work | Time |\n|---|---|")
        for row in speed(args.folder):
            print("|", " | ".join(row), "|", flush=True)
    elif not args.folder:
        parser.error("quality needs the folder of shops")
    else:
        print("| Shop | Window | Gain, utility | Gain, excess | Held | False | In range |\n" + "|---" * 7 + "|")
        for name, settings in SHOPS.items():
            print("|", " | ".join([name, *quality(args.folder / f"{name}.txt.gz", *settings)]), "|", flush=True)


if __name__ == "__main__":
    main()
