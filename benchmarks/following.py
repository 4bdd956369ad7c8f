"""Adding a day to a large dataset, and a following run catching up, on a real server that this starts on loopback.

python -m benchmarks.following [--lines 10000000] [--days 3]
"""

import argparse
import time
from typing import Any

from miner.simulate import BASKETS_A_DAY, Shop
from tests.deployment import Deployment, until
from tests.windows import answers

QUERY = {"k": 20, "batch": "1d", "window": 28, "min_items": 2}
BASKET_SIZE = 20


def files(lines: int, days: int) -> list[bytes]:
    """The history, and then one file for each further day."""
    first = lines // BASKET_SIZE // BASKETS_A_DAY * BASKETS_A_DAY
    whole = b"".join(Shop(items=5_000, basket_size=BASKET_SIZE).csv(first + days * BASKETS_A_DAY))
    header = whole[: whole.index(b"\n") + 1]
    cuts = [whole.index(b"\n%d," % (first + day * BASKETS_A_DAY + 1)) + 1 for day in range(days)]
    return [whole[: cuts[0]], *(header + whole[low:high] for low, high in zip(cuts, [*cuts[1:], None], strict=True))]


def add_day(server: Deployment, dataset: str, run: str, day: bytes) -> tuple[float, float, dict[str, Any]]:
    """The seconds until the dataset is ready and until the run is done, and the run's state."""
    began = time.perf_counter()
    server.http.post(f"/api/datasets/{dataset}/files", files={"file": ("day.csv", day)}).raise_for_status()
    until(lambda: server.get(f"/api/datasets/{dataset}")["status"] != "importing")
    ready = time.perf_counter() - began
    state = server.reach(run, float("inf"))
    return ready, time.perf_counter() - began, state


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lines", type=int, default=10_000_000)
    parser.add_argument("--days", type=int, default=3)
    options = parser.parse_args()
    history, *days = files(options.lines, options.days)
    with Deployment() as server:
        dataset = server.upload(history)
        run = server.start(dataset, follow=True, **QUERY)
        server.finish(run)
        print("| Lines | Windows | Dataset ready, s | Run caught up, s |\n|--:|--:|--:|--:|")
        for day in days:
            ready, done, state = add_day(server, dataset, run, day)
            lines = server.get(f"/api/datasets/{dataset}")["lines"]
            print(f"| {lines:,} | {state['next_window']:,} | {ready:.2f} | {done:.2f} |", flush=True)
        if answers(server.finish(run)) != answers(server.finish(server.start(dataset, **QUERY))):
            raise SystemExit("The run's windows differ from a fresh run's.")


if __name__ == "__main__":
    main()
