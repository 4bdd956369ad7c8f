"""The command line and Python as users call them: python -m benchmarks.library [EXPORTS_FOLDER]

With the folder of public exports, it also mines Online Retail by the week and checks the answers.
"""

import argparse
import gc
import json
import subprocess
import sys
import time
import timeit
import warnings
from collections.abc import Callable, Iterator
from decimal import Decimal
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import miner
from benchmarks.cases import ROUNDS
from miner.query import Query
from miner.simulate import Shop

Row = tuple[str, str]
_BATCH, _BATCHES = 2_000, 30
_SPELLINGS: dict[str, Callable[[dict[str, int]], Any]] = {
    "dicts of ints": dict,
    "dicts of floats": lambda basket: {item: cents / 100 for item, cents in basket.items()},
    "dicts of Decimals": lambda basket: {item: Decimal(cents).scaleb(-2) for item, cents in basket.items()},
    "lists of pairs": lambda basket: list(basket.items()),
}


def best_seconds(work: Callable[[], object]) -> float:
    return min(timeit.repeat(work, setup=gc.enable, number=1, repeat=ROUNDS))


def command_line() -> Iterator[Row]:
    with TemporaryDirectory() as folder:
        for baskets in (1_000, 1_000_000):
            path = Path(folder, "orders.csv")
            with path.open("wb") as file:
                file.writelines(Shop().csv(baskets))
            command = [sys.executable, "-m", "thudsweb", "mine", str(path), "--batch", str(baskets // 20)]
            seconds = best_seconds(lambda: subprocess.run(command, check=True, capture_output=True))  # noqa: B023
            yield f"`thuds mine`, {baskets:,} baskets in a CSV file", f"{seconds:.2f} s"


def hard_baskets() -> Iterator[Row]:
    long = {f"item {n}": 1_000 + n for n in range(1_000)}
    free = {"paid": 5} | {f"item {n}": 0 for n in range(60)}
    for name, basket in (("of 1,000 items", long), ("with 60 free items", free)):
        seconds = best_seconds(lambda: miner.mine([basket], k=100)[0].itemsets)  # noqa: B023
        yield f"One basket {name}, k = 100", f"{seconds * 1e3:.1f} ms"


def stream_updates() -> Iterator[Row]:
    log = Shop("t10i4").ledger(_BATCH * _BATCHES).select(Query())
    lines = list(zip(map(log.catalog.labels.__getitem__, log.baskets.items), log.baskets.values.tolist(), strict=True))
    baskets = [dict(lines[low:high]) for low, high in pairwise(log.baskets.starts.tolist())]
    for name, spell in _SPELLINGS.items():
        stream, spelled = miner.StreamMiner(k=100, window=5), list(map(spell, baskets))
        began = time.perf_counter()
        results = [stream.update(spelled[first : first + _BATCH]) for first in range(0, len(spelled), _BATCH)]
        seconds = time.perf_counter() - began
        converting = 1 - sum(result.seconds for result in results if result) / seconds
        result = f"{seconds / _BATCHES * 1e3:.1f} ms, {converting:.0%} of it conversion"
        yield f"`StreamMiner.update`, {_BATCH:,} {name}", result


def weekly_bundles(folder: Path) -> Iterator[Row]:
    query = miner.Query(batch="1w", window=4, k=20, min_items=2, max_items=3, min_baskets=10)
    with warnings.catch_warnings(action="ignore"):
        results = miner.mine(folder / "online_retail.zip", item="StockCode", returns="drop", query=query)
    lines = (folder / "online_retail_weekly.jsonl").read_text().splitlines()
    for result, line in zip(results, lines, strict=True):
        rows = json.loads(line, parse_float=Decimal)["itemsets"]
        expected = [(tuple(row["items"]), row["utility"], row["baskets"]) for row in rows]
        if expected != [(row.items, row.utility, row.baskets) for row in result.itemsets]:
            raise SystemExit(f"Window {result.window} differs from the expected answer.")
    seconds = best_seconds(lambda: list(results))
    yield f"Online Retail's weekly bundles, {len(lines)} windows as expected", f"{seconds:.2f} s of mining"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", nargs="?", type=Path)
    folder = parser.parse_args().folder
    print("| Work | Time |\n|---|---|")
    for rows in (command_line(), hard_baskets(), stream_updates(), weekly_bundles(folder) if folder else ()):
        for row in rows:
            print("|", " | ".join(row), "|", flush=True)


if __name__ == "__main__":
    main()
