"""Mining time and memory, beside SPMF's THUI in the same run, with a check that the answers agree.

python -m benchmarks.speed [DATA_FOLDER] [--jar spmf.jar] [--suites coarse fine ...]

The folder holds the public benchmarks as NAME.txt.gz in SPMF's format. Without it, the data is simulated.
"""

import argparse
import gzip
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import geometric_mean, median
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.cases import SIMULATED, SUITES, Case, Data, as_a_user, best_times, peak_megabytes, timed
from benchmarks.peer import Peer, write_spmf
from miner.mining.replay import Replay
from miner.results.window import WindowResult

Table = Iterator[list[str]]
_PATIENCE, _TURNS = 60, 3


class Benchmark:
    def __init__(self, data: Data, peer: Peer | None, peer_windows: int, scratch: Path) -> None:
        self.data, self.peer, self.peer_windows, self.scratch = data, peer, peer_windows, scratch

    def against_peer(self, cases: list[Case]) -> Table:
        yield ["Set-up", "Windows", "Ours, ms a window", "THUI, ms a window", "Ratio", "Ours, MB", "THUI heap, MB"]
        ratios = []
        for case in cases:
            replay = self.data.replay(case)
            _, results = timed(replay)
            write_spmf(replay.log.baskets, path := self.scratch / "baskets.txt")
            turns: list[tuple[float, ...]] = []
            for _ in range(_TURNS):
                has_failed = bool(turns) and not turns[-1][1]
                timing = None if has_failed else self._time_peer(replay, results)
                turns.append((as_a_user(case, path), *(timing or (0, 0))))
            ours, theirs, heap = map(median, zip(*turns, strict=True))
            ratios += [theirs / ours] if theirs else []
            peer = [f"{theirs * 1e3:,.0f}", f"{theirs / ours:,.0f}"] if theirs else ["", ""]
            memory = [f"{peak_megabytes(replay):,.0f}", f"{heap / 2**20:,.0f}" if heap else ""]
            yield [str(case), str(len(results)), f"{ours * 1e3:,.2f}", *peer, *memory]
        if ratios:
            yield ["Geometric mean", "", "", "", f"{geometric_mean(ratios):,.0f}", "", ""]

    def _time_peer(self, replay: Replay, results: list[WindowResult]) -> tuple[float, int] | None:
        """THUI starts every window from nothing, so evenly spaced windows give its mean time."""
        if self.peer is None:
            return None
        answers = []
        for window in np.unique(np.linspace(0, len(results) - 1, self.peer_windows).round().astype(int)):
            baskets = replay.log.baskets.slice(*replay.schedule.basket_range(window))
            answer = self.peer.mine(baskets, len(results[window].ranking.utilities), _PATIENCE)
            if answer is None:
                return None
            _check_agreement(results[window], answer.rows)
            answers.append(answer)
        return float(np.mean([each.seconds for each in answers])), max(each.heap_bytes for each in answers)

    def alone(self, cases: list[Case]) -> Table:
        yield ["Set-up", "Windows", "All windows, s", "Slowest window, s", "MB"]
        for case in cases:
            replay = self.data.replay(case)
            [(seconds, results)] = best_times(replay)
            slowest, memory = max(result.seconds for result in results), peak_megabytes(replay)
            yield [str(case), str(len(results)), f"{seconds:.2f}", f"{slowest:.3f}", f"{memory:,.0f}"]

    def longer_window(self, cases: list[Case]) -> Table:
        yield ["Set-up", "ms a slide", "With ten times the window", "Ratio"]
        for case in cases:
            runs = best_times(self.data.replay(case), self.data.replay(case._replace(window=10 * case.window)))
            times = [np.mean([result.seconds for result in results[1:]]) for _, results in runs]
            yield [str(case), *(f"{each * 1e3:.2f}" for each in times), f"{times[1] / times[0]:.2f}"]

    def two_threads(self, cases: list[Case]) -> Table:
        yield ["Set-up", "One thread, ms a window", "Two threads", "Ratio"]
        for case in cases:
            (one, results), (two, _) = best_times(*(self.data.replay(case._replace(threads=n)) for n in (1, 2)))
            yield [str(case), *(f"{each * 1e3 / len(results):.0f}" for each in (one, two)), f"{one / two:.2f}"]

    def expected(self, others: list[Case]) -> Table:
        """Check against `expected/NAME_kK_bBATCH_wWINDOW.txt.gz`, where the folder has such files."""
        yield ["Set-up", "Windows equal to the expected answers"]
        folder = Path(self.data.folder or "", "expected")
        names = sorted(path.name.removesuffix(".txt.gz").rsplit("_", 3) for path in folder.glob("*.txt.gz"))
        for case in [
            Case(name, int(batch[1:]), int(window[1:]), int(k[1:])) for name, k, batch, window in names
        ] + others:
            path = folder / f"{case.data}_k{case.k}_b{case.batch}_w{case.window}.txt.gz"
            windows = [text.splitlines()[1:] for text in gzip.decompress(path.read_bytes()).decode().split("#")[1:]]
            for lines, result in zip(windows, self.data.replay(case).results(0, len(windows)), strict=True):
                rows = [(int(utility), tuple(sorted(items))) for utility, *items in map(str.split, lines)]
                rows.sort(key=lambda row: (-row[0], len(row[1]), row[1]))
                if rows[: case.k] != [(row.utility, row.items) for row in result.itemsets]:
                    raise SystemExit(f"Window {result.window} differs from {path.name}.")
            yield [str(case), str(len(windows))]


def _check_agreement(result: WindowResult, theirs: list[tuple[int, frozenset[int]]]) -> None:
    """THUI cuts ties as it likes, so rows that tie with the last are compared by utility alone."""
    ranking = result.ranking
    utilities = ranking.utilities.tolist()
    ours = zip(utilities, map(frozenset, np.split(ranking.items, ranking.starts[1:-1])), strict=True)
    above = [{row for row in rows if row[0] > utilities[-1]} for rows in (ours, theirs)]
    if utilities != [utility for utility, _ in theirs[: len(utilities)]] or above[0] != above[1]:
        raise SystemExit(f"THUI disagrees on window {result.window}.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", nargs="?", type=Path)
    parser.add_argument("--jar", type=Path, help="SPMF's jar, which needs Java 17; without it we run alone")
    parser.add_argument("--suites", nargs="+", choices=SUITES, default=list(SUITES))
    parser.add_argument("--peer-windows", type=int, default=3, help="windows of each set-up that THUI mines")
    options = parser.parse_args()
    with TemporaryDirectory() as scratch:
        peer = Peer(options.jar, Path(scratch)) if options.jar else None
        benchmark = Benchmark(Data(options.folder), peer, options.peer_windows, Path(scratch))
        tables: dict[str, Callable[[list[Case]], Table]] = {
            "expected": benchmark.expected,
            "hard": benchmark.alone,
            "chainstore": benchmark.alone,
            "window": benchmark.longer_window,
            "threads": benchmark.two_threads,
        }
        try:
            for suite in options.suites:
                print(f"\n## {suite}\n")
                cases = (SUITES if options.folder else SIMULATED).get(suite, [])
                for number, row in enumerate(tables.get(suite, benchmark.against_peer)(cases)):
                    print("|", " | ".join(row), "|" + ("" if number else "\n" + "|---" * len(row) + "|"), flush=True)
        finally:
            if peer:
                peer.close()


if __name__ == "__main__":
    main()
