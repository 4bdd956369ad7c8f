"""Both papers' experiments, as Markdown tables: python -m benchmarks.papers [DATA_FOLDER]

The folder holds t10i4d100k, retail and connect as SPMF files named NAME.txt.gz. Without it the data is generated.
Candidates and CPU seconds are totals over all windows. As in the papers, phase II waits for the end of phase I,
except in a run marked *, where some window passed two million candidates and exact values began to prune.
"""

import argparse
import threading
import time
import tracemalloc
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from statistics import mean
from typing import Any, NamedTuple

import numpy as np

from miner.data.baskets import Baskets
from miner.data.catalog import Catalog
from miner.data.ledger import BasketLog
from miner.engines.tree import TreeEngine
from miner.engines.tree.growth import CANDIDATE
from miner.engines.tree.methods import method_for
from miner.errors import Cancelled
from miner.mining.driver import warm_up
from miner.mining.replay import Replay
from miner.query import STRATEGIES, Query
from miner.readers import read
from miner.results.window import SearchStats
from miner.simulate import Shop

KS = (100, 300, 600, 900)
STRICT_CANDIDATES = 2_000_000
METHODS: dict[str, dict[str, Any]] = {
    "TKU": {"engine": "tku"},
    "T-HUDS": {"engine": "thuds"},
    "HUPMS_T": {"engine": "hupms"},
    "T-HUDS_I": {"engine": "thuds", "strategies": STRATEGIES[:3]},
    **{
        f"T-HUDS_{number}": {"engine": "thuds", "strategies": tuple(each for each in STRATEGIES if each != off)}
        for number, off in enumerate(STRATEGIES[:3], 1)
    },
    "PrefixUtil": {"engine": "thuds", "strategies": ()},
    "T-HUDS_U": {"engine": "thuds", "strategies": (), "estimate": "up-growth"},
    "HUPMS": {"engine": "hupms"},
    "Subset-Lattice": {"engine": "lattice"},
    "SHU-Grow": {"engine": "shu-grow"},
}
COMPARED = ("TKU", "T-HUDS", "HUPMS_T")


@dataclass(frozen=True, eq=False)
class Data:
    name: str
    log: BasketLog
    batch: int
    window: int
    patience: float


class Run(NamedTuple):
    candidates: int
    cpu: float
    second_phase: float  # its share of both phases
    reached: float  # the threshold after phase I, over the final one
    nodes: float
    megabytes: float
    answers: int  # a hash
    helped: bool  # by exact values, before the end of phase I


def patiently(replay: Replay, patience: float) -> list[tuple[SearchStats, int]] | None:
    """Each window's effort and a hash of its rows, or None if one needs too much memory or CPU time."""
    results = []
    done, began = threading.Event(), time.process_time()

    def watch() -> None:
        while not done.wait(0.1):
            if time.process_time() - began > patience:
                replay.cancel()

    threading.Thread(target=watch).start()
    try:
        for result in replay.results():
            if not result.complete:
                return None
            results.append((result.effort, hash(result.ranking.items.tobytes() + result.ranking.utilities.tobytes())))
            began = time.process_time()
    except Cancelled:
        return None
    finally:
        done.set()
    return results


@cache
def run(data: Data, method: str, **settings: Any) -> Run | None:
    shape = {"batch": data.batch, "window": data.window, "max_seconds": 86_400}
    replay = Replay(data.log, Query.from_dict(shape | METHODS[method] | settings))
    # Tracing every allocation would be most of the cost of a tiny window.
    if data.batch >= 1_000:
        tracemalloc.start()
    began = time.process_time()
    results = patiently(replay, data.patience)
    cpu, peak = time.process_time() - began, tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    if results is None:
        return None

    efforts = [effort for effort, _ in results]
    first, second = (sum(effort.phases.get(name, 0) for effort in efforts) for name in ("phase-1", "phase-2"))
    candidates = [effort.candidates for effort in efforts]
    lender = run(data, "TKU", **settings) if method == "HUPMS_T" else None
    cpu -= lender.cpu if lender else 0  # as in the paper, the borrowed threshold comes free
    helped = max(candidates) >= STRICT_CANDIDATES and "verify" in method_for(replay.query).strategies
    return Run(
        sum(candidates),
        cpu,
        second / (first + second or 1),
        mean(effort.thresholds.get("phase-1", 0) / (effort.thresholds["final"] or 1) for effort in efforts),
        mean(effort.tree_nodes for effort in efforts),
        # The list of candidates is reserved whole, but only its used part takes memory.
        (peak - max(STRICT_CANDIDATES - max(candidates), 0) * CANDIDATE.itemsize) / 2**20,
        hash(tuple(rows for _, rows in results)),
        helped or bool(lender and lender.helped),
    )


def runs(data: Data, methods: Iterable[str], **settings: Any) -> list[Run | None]:
    found = [run(data, method, **settings) for method in methods]
    if len({each.answers for each in found if each}) > 1:
        raise SystemExit(f"The methods disagree on {data.name} with {settings}.")
    return found


def cells(found: list[Run | None], *forms: str) -> list[str]:
    return [
        form.format(**each._asdict()) + "*" * each.helped if each else "gave up" for form in forms for each in found
    ]


def table(title: str, header: Iterable[str], rows: Iterable[Sequence[object]]) -> None:
    header = list(header)
    print(f"\n### {title}\n\n| {' | '.join(header)} |\n|{'---|' * len(header)}")
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)


def heads(methods: Iterable[str], *suffixes: str) -> list[str]:
    return [f"{method}{suffix}" for suffix in suffixes for method in methods]


def against_k(sparse: list[Data], dense: Data) -> None:
    cases = [(data, k) for data in sparse for k in KS] + [(dense, KS[0])]

    def compare(title: str, methods: tuple[str, ...], forms: dict[str, str], ks: Iterable[int] = KS) -> None:
        rows = (
            [data.name, k, *cells(runs(data, methods, k=k), *forms.values())]
            for data, k in cases
            if k in ks and (data is not dense or methods == COMPARED)
        )
        table(title, ["Data", "k", *heads(methods, *forms)], rows)

    counts_and_times = {"": "{candidates:,}", ", s": "{cpu:.1f}"}
    compare("Candidates and CPU time against k", COMPARED, counts_and_times)
    compare("Threshold after phase I, as a share of the final one", COMPARED[:2], {"": "{reached:.0%}"})
    compare("Peak memory in MB, and mean tree nodes", COMPARED, {"": "{megabytes:.0f}", ", nodes": "{nodes:,.0f}"})
    ablated = ("T-HUDS", "T-HUDS_1", "T-HUDS_2", "T-HUDS_3")
    compare("Candidates and CPU time with one strategy off", ablated, counts_and_times, [100, 900])
    phases = {", s": "{cpu:.1f}", ", phase II": "{second_phase:.0%}"}
    compare("CPU time, and phase II's share of the search", ("T-HUDS", "T-HUDS_I"), phases, [100])


def estimates(sparse: list[Data]) -> None:
    methods = ("PrefixUtil", "T-HUDS_U", "HUPMS")
    rows = (
        [data.name, share, *cells(runs(data, methods, min_utility=share), "{candidates:,}", "{cpu:.1f}")]
        for data in sparse
        for share in ("0.1%", "0.4%")
    )
    table("Candidates and CPU time by estimate", ["Data", "Minimum utility", *heads(methods, "", ", s")], rows)


def window_size(data: Data) -> None:
    methods = COMPARED[1:]

    def row(window: int) -> list[object]:
        settings = {"k": 300} if window == data.window else {"k": 300, "window": window}
        windows = Replay(data.log, Query(batch=data.batch, window=window)).schedule.windows
        return [window, windows, *cells(runs(data, methods, **settings), "{cpu:.1f}")]

    table(f"CPU time against window size ({data.name}, k = 300)", ["Batches", "Windows", *methods], map(row, (2, 5, 8)))


def scale(sparse: list[Data]) -> None:
    def part(data: Data, percent: int) -> Data:
        log = replace(data.log, baskets=data.log.baskets.slice(0, data.log.baskets.size * percent // 100))
        return data if percent == 100 else replace(data, log=log, batch=data.batch * percent // 100)

    shares = (50, 75, 100)
    rows = ([data.name, *cells([run(part(data, n), "T-HUDS", k=600) for n in shares], "{cpu:.1f}")] for data in sparse)
    table("T-HUDS's CPU time against the number of baskets (k = 600)", ["Data", *(f"{n}%" for n in shares)], rows)


def uniform(size: int, items: int, count: int) -> BasketLog:
    """The Subset-Lattice paper's data: profits of 1 to 5 and quantities of 1 to 10. It names no other distribution."""
    rng = np.random.default_rng(items)
    profits = rng.integers(1, 6, items)
    sizes = rng.poisson(size - 1, count) + 1
    owners, chosen = np.nonzero(rng.permuted(np.arange(items) < sizes[:, None], axis=1))
    values = profits[chosen] * rng.integers(1, 11, len(chosen))
    return BasketLog(Baskets.from_lines(count, owners, chosen, values), Catalog(f"{n:03}" for n in range(items)))


def lattice(patience: float) -> None:
    methods = ("Subset-Lattice", "SHU-Grow")
    shapes = [(size, 60, 1, 2) for size in (5, 7, 9)] + [(5, 20, 1, 2), (5, 100, 1, 2)]
    shapes += [(8, 60, thousands, 2) for thousands in (1, 5, 15)] + [(8, 60, 15, 50)]

    def rows() -> Iterator[list[object]]:
        for size, items, thousands, batch in shapes:
            data = Data(f"T{size}.I{items}.D{thousands}K", uniform(size, items, thousands * 1_000), batch, 3, patience)
            found = runs(data, methods, min_utility="22%")
            yield [data.name, batch, *cells(found, "{cpu:.2f}", "{nodes:,.1f}"), *cells(found[1:], "{candidates:,}")]

    header = ["Data", "Batch", *heads(methods, ", s", ", nodes"), "SHU-Grow, candidates"]
    table("Subset-Lattice against SHU-Grow (window of 3 batches, 22%)", header, rows())


def load(folder: Path | None, patience: float) -> tuple[list[Data], Data]:
    if folder is None:
        sparse = [
            Data(name, Shop(name).ledger(20_000).select(Query()), 2_000, 5, patience) for name in ("t10i4", "steady")
        ]
        return sparse, Data("T40.I60", uniform(40, 60, 5_000), 1_000, 3, patience)
    ibm, retail, connect = (
        Data(name, read(folder / f"{name}.txt.gz").ledger.select(Query()), batch, window, patience)
        for name, batch, window in [("t10i4d100k", 10_000, 5), ("retail", 8_800, 5), ("connect", 10_000, 3)]
    )
    return [ibm, retail], connect


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", nargs="?", type=Path, help="the folder of SPMF files")
    parser.add_argument("--patience", type=float, default=3, help="CPU seconds for a window, before its run gives up")
    arguments = parser.parse_args()
    sparse, dense = load(arguments.data, arguments.patience)
    for engine in ("thuds", "tku", "hupms", "shu-grow", "lattice"):
        warm_up(engine)
    TreeEngine.first_round = STRICT_CANDIDATES

    against_k(sparse, dense)
    estimates(sparse)
    window_size(sparse[0])
    scale(sparse)
    lattice(arguments.patience)
    print(f"\nAll experiments took {time.process_time():.0f} s of CPU.")


if __name__ == "__main__":
    main()
