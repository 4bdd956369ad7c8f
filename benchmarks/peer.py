"""SPMF's THUI in one warm JVM, given each window as a file. SPMF is not part of this project: pass its jar."""

import select
import subprocess
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from miner.data.baskets import Baskets


@dataclass
class PeerAnswer:
    seconds: float  # includes parsing the file
    heap_bytes: int
    rows: list[tuple[int, frozenset[int]]]  # utility and item numbers, best first


class Peer:
    def __init__(self, jar: Path, folder: Path) -> None:
        self._command = ["java", "-Xmx4g", "-cp", str(jar), str(Path(__file__).with_name("Peer.java"))]
        self._input, self._output = folder / "window.txt", folder / "answer.txt"
        self._process: subprocess.Popen[str] | None = None

    def mine(self, baskets: Baskets, k: int, patience: float) -> PeerAnswer | None:
        """None if THUI fails, or needs more than `patience` seconds."""
        write_spmf(baskets, self._input)
        if self._process is None:
            self._process = subprocess.Popen(self._command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        jobs, replies = self._process.stdin, self._process.stdout
        assert jobs and replies
        print(self._input, self._output, k, sep="\t", file=jobs, flush=True)
        reply = replies.readline().split() if select.select([replies], [], [], patience)[0] else []
        if not reply:
            self.close()
            return None
        lines = [line.split("#UTIL:") for line in self._output.read_text().splitlines()]
        rows = [(int(utility), frozenset(int(item) - 1 for item in items.split())) for items, utility in lines]
        return PeerAnswer(float(reply[1]), int(reply[2]), sorted(rows, key=lambda row: -row[0]))

    def close(self) -> None:
        if self._process:
            self._process.kill()
            self._process.communicate()
            self._process = None


def write_spmf(baskets: Baskets, path: Path) -> None:
    items, values = list(map(str, (baskets.items + 1).tolist())), baskets.values.tolist()
    with path.open("w") as file:
        for low, high in pairwise(baskets.starts.tolist()):
            worth = values[low:high]
            file.write(f"{' '.join(items[low:high])}:{sum(worth)}:{' '.join(map(str, worth))}\n")
