"""Pushed baskets a second, and memory over a long run, on real servers that this starts on loopback.

python -m benchmarks.streams push [--baskets 300000] [--request 1000] [--senders 2]
python -m benchmarks.streams soak [--minutes 10] [--rate 5000]
python -m benchmarks.streams steady [--minutes 1] [--rate 20000]
"""

import argparse
import itertools
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from statistics import median, quantiles
from typing import Any

import orjson
import psutil

from miner.simulate import Shop
from tests.deployment import Deployment, missing_services

MODES = {"sqlite": None, "postgresql": 1}  # the number of worker processes
QUERY = {"k": 20, "batch": 5_000, "window": 4, "min_items": 2}


def bodies(size: int) -> Iterator[bytes]:
    """Endless requests of JSON Lines, each basket with an id of its own and a quantity and price on every line."""
    shop = Shop("seasonal", items=5_000, basket_size=7)
    labels, prices = shop.catalog.labels, (shop.products.prices / 100).tolist()
    for first in itertools.count(0, size):
        ledger = shop.ledger(first + size, first)
        sold = zip(ledger.items.tolist(), ledger.measures["units"].values.tolist(), strict=True)
        lines = [{"item": labels[item], "quantity": quantity, "price": prices[item]} for item, quantity in sold]
        yield b"\n".join(
            orjson.dumps({"id": f"till-{number % 12}-{number}", "items": lines[low:high]})
            for number, (low, high) in enumerate(itertools.pairwise(ledger.starts.tolist()), first)
        )


def send(server: Deployment, stream: dict[str, Any], body: bytes) -> float:
    """Send as a till would, waiting when asked to. Returns the seconds until the acknowledgement."""
    began = time.perf_counter()
    headers = {"Authorization": f"Bearer {stream['token']}"}
    while True:
        response = server.http.post(f"/api/streams/{stream['id']}/baskets", content=body, headers=headers)
        if response.status_code != 429:
            response.raise_for_status()
            return time.perf_counter() - began
        time.sleep(int(response.headers["Retry-After"]))


def open_stream(server: Deployment, requests: Iterator[bytes], **query: Any) -> tuple[dict[str, Any], str]:
    """A stream that is already removing old baskets, and a run on it whose kernels are compiled."""
    stream = server.post("/api/streams", kind="pushed", rate=1_000_000, keep=20_000)
    run = server.start(stream["id"], **QUERY, **query)
    while server.get(f"/api/streams/{stream['id']}")["baskets"] < 20_000:
        send(server, stream, next(requests))
    server.reach(run, 1)
    return stream, run


def push(mode: str, options: argparse.Namespace) -> None:
    requests = bodies(options.request)
    with Deployment(MODES[mode]) as server:
        stream, run = open_stream(server, requests)
        before = server.get(f"/api/streams/{stream['id']}")["baskets"]
        ready = list(itertools.islice(requests, max(options.baskets // options.request, 2)))
        began = time.perf_counter()
        with ThreadPoolExecutor(options.senders) as pool:
            waits = list(pool.map(lambda body: send(server, stream, body), ready))
        seconds = time.perf_counter() - began
        stored, state = server.get(f"/api/streams/{stream['id']}")["baskets"] - before, server.run(run)
    if stored != len(ready) * options.request or state["status"] != "running":
        raise SystemExit(f"{stored:,} baskets were stored, and the run is {state['status']}.")
    usual, slow = median(waits) * 1000, quantiles(waits, n=20)[-1] * 1000
    print(
        f"| {mode} | {stored:,} | {stored / seconds:,.0f} | {usual:.0f} | {slow:.0f} | {state['lag']:,} |", flush=True
    )


def steady(mode: str, options: argparse.Namespace) -> None:
    """Requests leave by the clock, and a run ranks by excess. It keeps up if its lag does not grow."""
    rate, requests = options.rate, bodies(options.request)
    with Deployment(MODES[mode]) as server, ThreadPoolExecutor(options.senders) as pool:
        stream, run = open_stream(server, requests, rank="excess")
        ready = list(itertools.islice(requests, int(options.minutes * 60 * rate / options.request)))
        began, used = time.perf_counter(), cpu_seconds(server)

        def send_on_time(number: int, body: bytes) -> float:
            time.sleep(max(began + number * options.request / rate - time.perf_counter(), 0))
            return send(server, stream, body)

        sending, lags = [pool.submit(send_on_time, *each) for each in enumerate(ready)], []
        while wait(sending[-1:], 1).not_done:
            lags.append(server.run(run)["lag"])
        slow = quantiles([each.result() for each in sending], n=20)[-1] * 1000
        seconds, used, state = time.perf_counter() - began, cpu_seconds(server) - used, server.run(run)
    if state["status"] != "running":
        raise SystemExit(f"The run has stopped: {state}")
    sent = len(ready) * options.request
    lag = f"{max(lags, default=0):,} | {state['lag']:,}"
    print(f"| {mode} | {sent / seconds:,.0f} | {slow:.0f} | {lag} | {used / sent * rate:.2f} |", flush=True)


def processes(server: Deployment) -> list[psutil.Process]:
    """The web process, the workers and their children."""
    started = [each.process for each in (server.web, *server.workers)]
    return [process for each in started for process in (each, *each.children(recursive=True))]


def cpu_seconds(server: Deployment) -> float:
    return sum(sum(process.cpu_times()[:4]) for process in processes(server))


def memory_mb(server: Deployment) -> float:
    total = 0
    for process in processes(server):
        with suppress(psutil.NoSuchProcess):
            total += process.memory_info().rss
    return total / 2**20


def soak(mode: str, options: argparse.Namespace) -> None:
    """One pushed and one simulated stream, each at the given rate and with a run on it."""
    requests = bodies(1_000)
    with Deployment(MODES[mode]) as server:
        stream, run = open_stream(server, requests)
        shop = server.post("/api/streams", kind="simulated", rate=options.rate)
        runs = [run, server.start(shop["id"], **QUERY)]
        server.reach(runs[1], 1)
        began, sent = time.monotonic(), 0
        for tenth in range(11):
            while (elapsed := time.monotonic() - began) < options.minutes * 6 * tenth:
                time.sleep(max(sent / options.rate - elapsed, 0))
                send(server, stream, next(requests))
                sent += 1_000
            states, kept = [server.run(each) for each in runs], server.get(f"/api/streams/{stream['id']}")["kept"]
            if any(state["status"] != "running" for state in states):
                raise SystemExit(f"A run has stopped: {states}")
            windows, lag = (sum(state[name] for state in states) for name in ("next_window", "lag"))
            cells = f"{elapsed / 60:.1f} | {sent:,} | {kept:,} | {windows:,} | {lag:,} | {memory_mb(server):.0f}"
            print(f"| {mode} | {cells} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("what", nargs="?", choices=["push", "steady", "soak"], default="push")
    parser.add_argument("--mode", choices=MODES, help="default: both, but sqlite for soak")
    parser.add_argument("--baskets", type=int, default=300_000)
    parser.add_argument("--request", type=int, default=1_000, help="baskets in a request")
    parser.add_argument("--senders", type=int, default=2)
    parser.add_argument("--minutes", type=float)
    parser.add_argument("--rate", type=int, help="baskets a second in each stream")
    options = parser.parse_args()
    minutes, rate = (10, 5_000) if options.what == "soak" else (1, 20_000)
    options.minutes, options.rate = options.minutes or minutes, options.rate or rate

    if options.what == "soak":
        print("| Database | Minutes | Pushed | Kept | Windows | Lag, baskets | Memory, MB |\n|---" + "|--:" * 6 + "|")
        soak(options.mode or "sqlite", options)
        return
    if options.what == "steady":
        print("| Database | Baskets a second | p95 request, ms | Greatest lag | Last lag | Cores that the rate needs |")
    else:
        print("| Database | Baskets | Baskets a second | Median request, ms | p95, ms | Run's lag, baskets |")
    print("|---" + "|--:" * 5 + "|")
    for mode in [options.mode] if options.mode else MODES:
        if MODES[mode] and (missing := missing_services()):
            print(f"| {mode} | needs {' and '.join(missing)} | | | | |")
        else:
            (steady if options.what == "steady" else push)(mode, options)


if __name__ == "__main__":
    main()
