"""The set-ups of the speed benchmark, their data, and how one is timed and weighed."""

import json
import subprocess
import sys
import threading
import time
from collections import deque
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import psutil

from benchmarks.shapes import generated
from miner.data.catalog import Catalog
from miner.data.ledger import BasketLog
from miner.mining.driver import warm_up
from miner.mining.replay import Replay
from miner.query import Query
from miner.readers import read
from miner.results.window import WindowResult


class Case(NamedTuple):
    """`data` is a file's name, or a generated shape with a number of baskets, such as `t10i4:100000`."""

    data: str
    batch: int
    window: int
    k: int = 100
    engine: str = "closure"
    threads: int = 1

    def __str__(self) -> str:
        return f"{self.data} {self.batch} x {self.window}, k = {self.k}" + f", {self.engine}" * (
            self.engine != "closure"
        )


ROUNDS = 5

_COARSE = [Case("attributes:6000", 1000, 3), Case("clicks:60000", 6000, 5), Case("aisles:40000", 4000, 5, 300)]
_FINE = [Case("attributes:3200", 31, 20), Case("clicks:60000", 600, 20), Case("aisles:40000", 400, 20, 300)]
_CHAINSTORE = [Case("chainstore:1100000", 100_000, 6, 600), Case("chainstore:11000000", 100_000, 6, 600)]
SUITES = {
    # The closure engine is checked against every expected file, and these as well.
    "expected": [
        Case("foodmart", 400, 5, engine="thuds"),
        Case("mushroom", 800, 4, engine="thuds"),
        Case("retail", 8800, 5, engine="thuds"),
        Case("t10i4d100k", 10_000, 5, engine="thuds"),
    ],
    "coarse": [
        Case("foodmart", 400, 5),
        Case("mushroom", 800, 4),
        Case("ecommerce", 1400, 5),
        Case("retail", 8800, 5),
        Case("t10i4d100k", 10_000, 5),
        Case("completejourney", 15_000, 6),
        Case("foodmart", 400, 5, 900),
        Case("mushroom", 800, 4, 900),
        Case("ecommerce", 1400, 5, 900),
        Case("mushroom", 700, 6, 300),
        Case("ecommerce", 1500, 3, 500),
        Case("retail", 8000, 3, 300),
        *_COARSE,
    ],
    "fine": [
        Case("foodmart", 41, 20),
        Case("mushroom", 81, 20),
        Case("ecommerce", 149, 20),
        Case("retail", 880, 20),
        Case("t10i4d100k", 1000, 20),
        Case("ecommerce", 120, 20, 400),
        *_FINE,
    ],
    "thuds": [Case("t10i4d100k", 10_000, 5, engine="thuds")],
    "hard": [Case("connect", 10_000, 3), Case("connect", 675, 20), Case("bms", 5900, 4), Case("online_retail", 400, 4)],
    "window": [
        Case("foodmart", 20, 10),
        Case("mushroom", 40, 10),
        Case("ecommerce", 75, 10),
        Case("retail", 440, 10),
        Case("retail", 880, 5),
        Case("t10i4d100k", 500, 10),
        Case("completejourney", 750, 10),
    ],
    "threads": [
        Case("connect", 10_000, 3),
        Case("online_retail", 400, 4),
        Case("completejourney", 40_000, 3, 900),
        _CHAINSTORE[0],
    ],
    "chainstore": _CHAINSTORE,
}
SIMULATED = {
    "coarse": [Case("t10i4:100000", 10_000, 5), Case("seasonal:100000", 10_000, 4, 900), *_COARSE],
    "fine": [Case("t10i4:100000", 1000, 20), Case("seasonal:100000", 1000, 20), *_FINE],
    "thuds": [Case("t10i4:100000", 10_000, 5, engine="thuds")],
    "window": [Case("t10i4:100000", 500, 10), Case("seasonal:100000", 500, 10)],
    "threads": _CHAINSTORE[:1],
    "chainstore": _CHAINSTORE,
}


class Data:
    def __init__(self, folder: Path | None) -> None:
        self.folder = folder
        self._last: tuple[str, BasketLog] | None = None

    def replay(self, case: Case) -> Replay:
        if self._last is None or self._last[0] != case.data:
            shape, _, baskets = case.data.partition(":")
            if baskets:
                lines = generated(shape, int(baskets))
                log = BasketLog(lines, Catalog(map(str, range(lines.items.max() + 1))))
            else:
                log = read(Path(self.folder or "", f"{case.data}.txt.gz")).ledger.select(Query())
            self._last = case.data, log
        warm_up(case.engine)
        query = Query(k=case.k, batch=case.batch, window=case.window, engine=case.engine, threads=case.threads)
        return Replay(self._last[1], query)


def timed(replay: Replay) -> tuple[float, list[WindowResult]]:
    """One run over the full windows, from nothing: slides, search, ranking and evidence."""
    full = replay.log.baskets.size // int(replay.query.batch or 1) - replay.query.window + 1
    began = time.perf_counter()
    results = list(replay.results(0, full))
    seconds = time.perf_counter() - began
    if not all(result.complete for result in results):
        raise SystemExit("A window ran out of its budget.")
    return seconds, results


def as_a_user(case: Case, path: Path) -> float:
    """The mean seconds of a full window, as one new `thuds mine` process reports them."""
    options = ["-k", case.k, "--batch", case.batch, "--window", case.window, "--engine", case.engine]
    command = [sys.executable, "-m", "thudsweb", "mine", str(path), *map(str, options), "--format", "jsonl"]
    windows = map(json.loads, subprocess.run(command, check=True, capture_output=True).stdout.splitlines())
    return fmean(window["seconds"] for window in windows if not window["partial"])


def best_times(*replays: Replay) -> list[tuple[float, list[WindowResult]]]:
    """The best run of each. They take turns, so that a slow spell of the machine favours none."""
    rounds = [list(map(timed, replays)) for _ in range(ROUNDS)]
    return [min(runs, key=lambda run: run[0]) for runs in zip(*rounds, strict=True)]


def peak_megabytes(replay: Replay) -> float:
    """What mining adds to the resident memory of a new process that holds the data and the compiled code."""
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        return process.submit(_weigh, replay.log, replay.query).result()


def _weigh(log: BasketLog, query: Query) -> float:
    warm_up(query.engine)
    process = psutil.Process()
    idle = peak = process.memory_info().rss
    mining = threading.Thread(target=deque, args=(Replay(log, query).results(), 0))
    mining.start()
    while mining.is_alive():
        peak = max(peak, process.memory_info().rss)
        mining.join(0.001)
    return (peak - idle) / 2**20
