"""The web application against its targets: python -m benchmarks.scale [DATA_FOLDER]

Starts its own server, Redis, PostgreSQL and workers on loopback. Mines retail.txt.gz from the folder, or else a
simulated shop. The viewers share the machine with the server, which counts against it.
"""

import argparse
import asyncio
import json
import os
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Any

import httpx
from websockets.asyncio.client import connect

from miner.data.ledger import Ledger
from miner.mining.driver import warm_up
from miner.mining.replay import Replay
from miner.query import Query
from miner.readers import read
from miner.simulate import Shop
from tests.deployment import Deployment, missing_services, until

Row = tuple[str, str, str]
Settings = dict[str, Any]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", type=Path, help="a folder that holds retail.txt.gz")
    parser.add_argument("--baskets", type=int, default=100_000, help="of the simulated shop")
    parser.add_argument("--viewers", type=int, default=200)
    parser.add_argument("--seconds", type=float, default=10, help="of viewing, and half those of the long run")
    options = parser.parse_args()
    if missing := missing_services():
        parser.error(f"{' and '.join(missing)} must be installed")

    with tempfile.TemporaryDirectory() as folder:
        file = options.data / "retail.txt.gz" if options.data else Path(folder) / "shop.csv"
        if not options.data:
            file.write_bytes(b"".join(Shop().csv(options.baskets)))
        print(f"{file.name}, {os.cpu_count()} cores\n\n| Measure | Result | Target |\n|---|---|---|")
        for row in measure(file, options.viewers, options.seconds):
            print("|", " | ".join(row), "|", flush=True)


def measure(file: Path, viewers: int, seconds: float) -> Iterator[Row]:
    ledger = read(file).ledger
    warm_up(Query().engine)
    jobs = [
        {"k": 100, "batch": ledger.size // 10, "window": 5},
        {"k": 100, "batch": ledger.size // 100, "window": 20},
        {"k": 20, "batch": max(ledger.size // 4000, 1), "window": 4},
        {"k": 300, "batch": max(ledger.size // 4000, 1), "window": 800},
    ]
    yield "`thuds --help`", f"{help_seconds():.2f} s", "0.3 s"
    for mode, workers in (("one process", None), ("Redis and PostgreSQL", 1)):
        with Deployment(workers) as server:
            dataset = server.upload(file.read_bytes(), file.name)
            web_seconds(server, dataset, jobs[0])  # loads the kernels
            for job in jobs:
                library, windows = library_seconds(ledger, job)
                result = f"{web_seconds(server, dataset, job):.2f} s; the library takes {library:.2f} s"
                yield f"{windows:,} windows, k = {job['k']}, {mode}", result, f"{1.5 * library + 1:.2f} s"
            delays = mined_to_viewer(server, dataset, ledger, viewers, seconds)
            result = f"{statistics.quantiles(delays, n=20)[-1] * 1000:.0f} ms, of {len(delays):,} pushes"
            yield f"Mined to viewer, p95, {viewers} viewers, {mode}", result, "250 ms"
            if workers:
                yield from two_workers(server, dataset, ledger, seconds)
            else:
                yield "First page after `thuds serve`", f"{first_page_seconds(server):.2f} s", "3 s"


def help_seconds() -> float:
    started = time.perf_counter()
    subprocess.run([sys.executable, "-m", "thudsweb", "--help"], check=True, capture_output=True)
    return time.perf_counter() - started


def first_page_seconds(server: Deployment) -> float:
    def is_up() -> bool:
        try:
            return server.http.get("/").is_success
        except httpx.TransportError:
            return False

    server.web.stop(signal.SIGINT)
    started = time.perf_counter()
    server.web.start()
    until(is_up)
    return time.perf_counter() - started


def library_seconds(ledger: Ledger, job: Settings, stop: int | None = None) -> tuple[float, int]:
    """With each window's JSON, which is what a web run delivers."""
    query, started = Query(**job), time.perf_counter()
    windows = sum(1 for result in Replay(ledger.select(query), query).results(0, stop) if result.to_json())
    return time.perf_counter() - started, windows


def web_seconds(server: Deployment, dataset: str, job: Settings) -> float:
    """From the request that starts the run to the push that says it is done."""

    async def wait(run: str) -> None:
        async with connect(server.socket_url(run), proxy=None) as socket:
            while (state := json.loads(await socket.recv()).get("run", {})).get("status") != "done":
                assert not state.get("error"), state

    started = time.perf_counter()
    asyncio.run(wait(server.start(dataset, **job)))
    return time.perf_counter() - started


def long_job(ledger: Ledger, engine: str, seconds: float) -> Settings:
    """A window of a fifth of the data, in slides fine enough that the library takes at least this long."""
    warm_up(engine)
    for batches in (50, 100, 200, 400, 800, 1600, 3200, 6400):
        job = {"k": 300, "batch": max(ledger.size // batches, 1), "window": batches // 5, "engine": engine}
        if library_seconds(ledger, job, 40)[0] / 40 * batches * 0.8 > seconds:
            break
    return job


def two_workers(server: Deployment, dataset: str, ledger: Ledger, seconds: float) -> Iterator[Row]:
    """T-HUDS gives a run of slow windows. The closure engine's are so quick that storing them is much of the work."""

    def best_seconds(job: Settings) -> float:
        return min(web_seconds(server, dataset, job) for _ in range(2))

    jobs = [long_job(ledger, engine, 2 * seconds) for engine in ("thuds", "closure")]
    alone = list(map(best_seconds, jobs))
    server.add_worker()
    time.sleep(4)  # it loads its kernels
    for job, one in zip(jobs, alone, strict=True):
        two, windows = best_seconds(job), ledger.size // job["batch"] - job["window"] + 1
        title = f"Two workers against one, {job['engine']}, about {windows:,} windows"
        yield title, f"{one / two:.2f} x ({one:.1f} s, {two:.1f} s)", "1.6 x"


def mined_to_viewer(server: Deployment, dataset: str, ledger: Ledger, viewers: int, seconds: float) -> list[float]:
    # This pace is slow enough for nearly every window to be pushed, and out of step with the commits.
    run = server.start(dataset, k=20, batch=max(ledger.size // 1000, 1), window=4, pace=0.13)
    delays: list[float] = []

    async def view(everyone: asyncio.Barrier) -> None:
        async with connect(server.socket_url(run), proxy=None, open_timeout=60, max_queue=None) as socket:
            await everyone.wait()
            began, mined = time.time(), 0.0
            while time.time() < began + seconds:
                message = await socket.recv(decode=False)
                if message.startswith(b'{"type":"run"'):
                    mined = datetime.fromisoformat(json.loads(message)["run"]["mined_at"]).timestamp()
                elif mined > began:
                    delays.append(time.time() - mined)

    async def view_together() -> None:
        everyone = asyncio.Barrier(viewers)
        await asyncio.gather(*(view(everyone) for _ in range(viewers)))

    server.reach(run, 1)
    asyncio.run(view_together())
    server.post(f"/api/runs/{run}/cancel")
    return delays


if __name__ == "__main__":
    main()
