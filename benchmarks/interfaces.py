"""Every page, panel and export on a large dataset: python -m benchmarks.interfaces [DATA_FOLDER]

Uploads completejourney.txt.gz from the folder, or else a simulated shop. "First" is the first request of its kind
to a server that has just started; "usual" is the median of the requests after it.
"""

import argparse
import os
import signal
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from time import perf_counter
from urllib.parse import urlencode

import httpx

from miner.simulate import Shop
from tests.deployment import Deployment, until

REPEATS = 7
PAGE_TARGET, START_TARGET = "200 ms", "3,000 ms"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", type=Path, help="a folder that holds completejourney.txt.gz")
    parser.add_argument("--baskets", type=int, default=1_000_000, help="of the simulated shop")
    options = parser.parse_args()
    file = options.data and options.data / "completejourney.txt.gz"

    with Deployment() as server:
        if file:
            dataset = server.upload(file.read_bytes(), file.name)
        else:
            dataset = server.upload(b"".join(Shop().csv(options.baskets)), "shop.csv")
        baskets = server.get(f"/api/datasets/{dataset}")["baskets"]
        paths = dict(_paths(server, dataset, baskets))
        print(f"{file.name if file else 'Simulated shop'}, {baskets:,} baskets, {os.cpu_count()} cores\n")
        print("| Request | First | Usual | Target |\n|---|---|---|---|")
        starts = [_restart(server) for _ in range(3)]
        _print_row("`thuds serve` to its first page", starts, START_TARGET)
        for name, path in paths.items():
            _print_row(name, [_time(server, path) for _ in range(1 + REPEATS)], PAGE_TARGET)


def _paths(server: Deployment, dataset: str, baskets: int) -> Iterator[tuple[str, str]]:
    settings = {"k": 100, "batch": max(baskets // 200, 1), "window": 10, "min_items": 2, "max_items": 3}
    run = server.start(dataset, **settings)
    leader = urlencode({"item": server.finish(run)[-1]["itemsets"][0]["items"]}, doseq=True)
    order = server.get(f"/api/runs/{run}/bundle", rank=1)["orders"][0]["order"]
    filtered = server.start(dataset, **settings, without_orders=[order])
    server.finish(filtered)
    excess, whole = (
        server.start(dataset, rank="excess", batch=batch, window=4, max_items=3) for batch in (baskets // 50, None)
    )
    last = server.finish(excess)[-1]
    item = urlencode({"item": last["itemsets"][0]["items"][0]})
    server.finish(whole)
    (folder := server.folder / "pulled").mkdir()
    (folder / "orders.csv").write_bytes(b"".join(Shop().csv(1_000)))
    server.command("connection", "add", "shop", str(folder)).check_returncode()
    source = server.post("/api/sources", connection="shop", pattern="*.csv", every="1w")["id"]
    until(lambda: server.get(f"/api/datasets/{source}")["status"] == "ready")

    yield "Home", "/"
    yield "Dataset", f"/datasets/{dataset}"
    yield "Run form", f"/runs/new/{dataset}"
    yield "Run", f"/runs/{run}"
    yield "Run's charts", f"/runs/{run}/charts"
    yield "Bundle page", f"/runs/{run}/bundle?{leader}"
    yield "Bundle history (API)", f"/api/runs/{run}/bundle?{leader}"
    yield "Bundle page, an order excluded", f"/runs/{filtered}/bundle?{leader}"
    yield "A run's comparison, before its answer", f"/runs/{run}/compare"
    yield "A dataset's comparison, before its answer", f"/datasets/{dataset}/compare"
    yield "Split, before its answer", f"/datasets/{dataset}/compare?tab=split"
    yield "Promotion form", f"/datasets/{dataset}/compare?tab=promotion"
    yield "An item's page", f"/runs/{excess}/item?{item}"
    yield "The offers page", f"/runs/{excess}/offers"
    yield "Alerts", "/alerts/"
    yield "A run's alerts", f"/runs/{excess}/alerts"
    yield "Connections", "/connections/"
    yield "A source's dataset", f"/datasets/{source}"
    yield "A source's settings", f"/sources/{source}/edit"
    yield "Engine comparison", f"/runs/{run}/engines"
    yield "Structure page, before its picture", f"/runs/{run}/structure"
    for kind in ("csv", "jsonl", "html"):
        yield f"First byte of export.{kind}", f"/runs/{run}/export.{kind}"
    yield "Answer: a run's comparison", f"/runs/{run}/compare?wait"
    yield "Answer: a split", f"/datasets/{dataset}/compare?tab=split&wait"
    yield "Panel: one item's offers", f"/runs/{excess}/item/offers?{item}"
    yield "Panel: every item's offers", f"/runs/{excess}/offers/list"
    yield "Panel: a bundle against chance", f"/runs/{excess}/bundle/chance?rank=1"
    yield "Panel: the same, all baskets in one window", f"/runs/{whole}/bundle/chance?rank=1"
    yield "Panel: the track record", f"/api/runs/{excess}/windows/{last['window']}/track"
    yield "Panel: the largest order", f"/api/runs/{excess}/windows/{last['window']}/largest-order"
    yield "Panel: rises and falls", f"/api/runs/{excess}/movers"


def _restart(server: Deployment) -> float:
    def has_page() -> bool:
        try:
            return server.http.get("/").is_success
        except httpx.TransportError:
            return False

    server.web.stop(signal.SIGTERM)
    began = perf_counter()
    server.web.start()
    until(has_page, every=0.02)
    return perf_counter() - began


def _time(server: Deployment, path: str) -> float:
    """Seconds to the end of a page, or to the first byte of a download."""
    began = perf_counter()
    with server.http.stream("GET", path, follow_redirects=True) as response:
        pieces = response.raise_for_status().iter_raw()
        next(pieces)
        first_byte = perf_counter()
        for _ in pieces:
            pass
    return (first_byte if "Content-Disposition" in response.headers else perf_counter()) - began


def _print_row(name: str, seconds: list[float], target: str) -> None:
    print(f"| {name} | {seconds[0] * 1000:,.0f} ms | {median(seconds[1:]) * 1000:,.0f} ms | {target} |", flush=True)


if __name__ == "__main__":
    main()
