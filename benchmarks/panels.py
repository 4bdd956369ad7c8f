"""How long a run's pages, and the panels that they load later, take to answer on a large log.

python -m benchmarks.panels [BASKETS]
"""

import sys
from time import perf_counter

from miner.simulate import Shop
from tests.deployment import Deployment

ITEM = "item=Espresso beans"
PAGES = ["", f"/item?{ITEM}", "/offers", "/bundle?rank=1"]
PANELS = [f"/item/offers?{ITEM}", "/offers/list", "/bundle/chance?rank=1"]
ABOUT_A_WINDOW = ["track", "largest-order"]


def main(baskets: int = 1_000_000) -> None:
    with Deployment() as server:
        dataset = server.upload(b"".join(Shop().csv(baskets)))
        print(f"{baskets:,} baskets; milliseconds for the first request and the second")
        for title, batch in (("47 windows", baskets // 50), ("One window", None)):
            run = server.start(dataset, rank="excess", batch=batch, window=4, max_items=3)
            last = server.reach(run, float("inf"))["next_window"] - 1
            addresses = [f"/runs/{run}{path}" for path in PAGES + PANELS]
            addresses += [f"/api/runs/{run}/windows/{last}/{topic}" for topic in ABOUT_A_WINDOW]
            print(title)
            for address in addresses:
                first, second = _milliseconds(server, address), _milliseconds(server, address)
                print(f"  {address.replace(run, 'ID'):<50}{first:8,.0f}{second:8,.0f}")


def _milliseconds(server: Deployment, address: str) -> float:
    began = perf_counter()
    server.http.get(address).raise_for_status()
    return 1000 * (perf_counter() - began)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
