"""How often the comparison is right, and how long it takes: python -m benchmarks.compare [DATA_FOLDER]

The folder has real shops' baskets in `shops/*.txt.gz`, and `exports/online_retail.zip`.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import miner
from benchmarks import comparison_trials as trials
from benchmarks.library import best_seconds
from miner import readers
from miner.analysis.comparison.two_sides import confirmed_changes
from miner.data.ledger import BasketLog, Ledger
from miner.mining.driver import warm_up
from miner.query import Query
from miner.simulate import Shop

_MOST_BASKETS, _STORES = 10_000, 20


def accuracy(name: str, ledger: Ledger, count: int) -> str:
    log = ledger.select(Query())
    recent = trials.ledger_of(
        BasketLog(log.baskets.slice(max(ledger.size - _MOST_BASKETS, 0), ledger.size), log.catalog, log.scale)
    )
    halves, splits = (sum(trials.confirms_by_chance(recent, n, seed) for seed in range(count)) for n in (2, _STORES))
    found = first = alone = 0
    for pair, answer in (trials.planted_pair(log, seed) for seed in range(count)):
        confirmed = [row.items for row in answer.rows if row.confirmed]
        found, first, alone = (
            found + (pair in confirmed),
            first + (confirmed[:1] == [pair]),
            alone + (confirmed == [pair]),
        )
    planted = f"{found} | {first} | {alone}" if ledger.size >= 2 * trials.PLANTED_BASKETS else "too few baskets | |"
    return f"| {name} | {halves} | {splits} | {planted} |"


def simulated(count: int) -> Iterator[str]:
    for controls in (False, True):
        outcomes = (trials.planted_promotion(seed, controls) for seed in range(count))
        held = sum(bool((u := answer.overall.uplift) and u.low <= truth <= u.high) for truth, answer in outcomes)
        yield f"Uplift within its 90% range, {'with' if controls else 'without'} other stores: {held} of {count}"
    shop = Shop("steady")
    weeks = [BasketLog(batch.baskets, shop.catalog, shop.scale) for batch in shop.batches(trials.WEEK, count + 1)]
    alarms = sum(bool(confirmed_changes(weeks[week], weeks[week + 1], Query())) for week in range(count))
    yield f"Weeks of a steady shop with a confirmed change in the feed: {alarms} of {count}"


def timings(folder: Path | None) -> Iterator[str]:
    if folder:
        retail = readers.read([folder / "exports" / "online_retail.zip"]).ledger
        seconds = best_seconds(lambda: miner.compare(retail, "2011-10", "2011-11"))
        yield f"Online Retail, October against November: {seconds * 1000:.0f} ms"
    for scenario in ("seasonal", "chainstore"):
        million = Shop(scenario).ledger(1_000_000)
        for stores in (100, 300):
            ledger = trials.labelled(million, np.random.default_rng(0).integers(stores, size=million.size))
            seconds = best_seconds(lambda: miner.compare(ledger, by="store"))  # noqa: B023
            yield f"A million baskets of {len(ledger.catalog):,} items by {stores} stores: {seconds:.2f} s"
        seconds = best_seconds(lambda: miner.compare(million))  # noqa: B023
        yield f"Their last four weeks against the four before: {seconds * 1000:.0f} ms"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path)
    parser.add_argument("--trials", type=int, default=100, help="0 for the timings alone")
    parser.add_argument("--no-timings", action="store_true")
    args = parser.parse_args()
    warm_up("compare")
    if args.trials:
        print(f"Of {args.trials} trials:\n")
        print("| Shop | Halves differ | Random stores differ | Pair confirmed | And first | And alone |")
        print("|---" * 6 + "|")
        print(accuracy("simulated", Shop("steady").ledger(_MOST_BASKETS), args.trials), flush=True)
        for path in sorted(args.folder.glob("shops/*.txt.gz")) if args.folder else ():
            print(accuracy(path.name.split(".")[0], readers.read([path]).ledger, args.trials), flush=True)
        print("", *simulated(args.trials), sep="\n", flush=True)
    for line in () if args.no_timings else timings(args.folder):
        print(line, flush=True)


if __name__ == "__main__":
    main()
