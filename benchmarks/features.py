"""Each feature through each interface, on a small shop and a large one: python -m benchmarks.features [BASKETS...]

Every figure is one first use, in milliseconds until the answer is there. The browser and HTTP each have a dataset of
their own, so neither finds what the other worked out. A command starts a process and reads the file; Python has the
data in memory. benchmarks.interfaces times the pages alone.
"""

import shutil
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from time import perf_counter
from typing import Any

from playwright.sync_api import Page, sync_playwright

import miner
from miner.mining.driver import warm_up
from miner.readers import read
from miner.simulate import Shop
from tests.browser.conftest import FLAGS
from tests.deployment import Deployment, until

Steps = Iterator[tuple[str, Callable[[], object]]]

ITEM, ADDED = "Espresso beans", 1_000
IMPORT, EXCESS, TRACK, APPEND = "Import", "Excess, 47 windows", "Track record", "Append 1,000 baskets"
OFFERS = {"One item's offers": [ITEM], "Every item's offers": []}
COMPARISONS: dict[str, dict[str, Any]] = {
    "Compare": {},
    "Split": {"by": "weekday"},
    "Promotion": {"b": "2025-01-20", "promoted": ITEM},
}


class Trial:
    """One shop's files. Each method gives an interface's steps, and what lies between them is not timed."""

    def __init__(self, server: Deployment, baskets: int) -> None:
        self.server = server
        self.query: dict[str, Any] = {"rank": "excess", "batch": baskets // 50, "window": 4, "max_items": 3}
        whole = b"".join(Shop().csv(baskets + ADDED))
        header, cut = whole[: whole.index(b"\n") + 1], whole.index(b"\n%d," % (baskets + 1)) + 1
        self.file, self.more = server.folder / "shop" / "1.csv", server.folder / "2.csv"
        self.file.parent.mkdir()
        self.file.write_bytes(whole[:cut])
        self.more.write_bytes(header + whole[cut:])

    def browser(self, page: Page) -> Steps:
        def visit(path: str, selector: str) -> None:
            page.goto(self.server.url + path, wait_until="commit")
            page.wait_for_selector(selector)

        def upload(file: Path, selector: str) -> None:
            page.set_input_files("#upload input", file)
            page.click("#accept")
            page.wait_for_selector(selector)

        visit("/", "#upload")
        page.wait_for_load_state()
        yield IMPORT, partial(upload, self.file, "#outline")
        dataset = page.url.rpartition("/")[2]
        run = self.server.start(dataset, **self.query)
        yield EXCESS, partial(visit, f"/runs/{run}", "#status:text('Done')")
        run = self.server.start(dataset, **self.query)
        self._wait(run)
        yield TRACK, partial(visit, f"/runs/{run}", "#track-record")
        for name, path in zip(OFFERS, (f"item?item={ITEM}", "offers"), strict=True):
            yield name, partial(visit, f"/runs/{run}/{path}", "[data-later] table")
        for name, question in COMPARISONS.items():
            asked = "&".join(map("=".join, question.items()))
            yield name, partial(visit, f"/datasets/{dataset}/compare?{asked}", "#headline")
        page.goto(f"{self.server.url}/datasets/{dataset}")
        yield APPEND, partial(upload, self.more, "#added")

    def http(self) -> Steps:
        server = self.server
        server.command("connection", "add", "shop", str(self.file.parent)).check_returncode()
        yield IMPORT, lambda: server.upload(self.file.read_bytes())
        dataset = server.post("/api/sources", connection="shop", pattern="*.csv", every="1w")["id"]
        yield "A source's first pull", partial(self._imported, dataset)
        run = server.start(dataset, follow=True, **self.query)
        yield EXCESS, partial(self._wait, run)
        yield TRACK, partial(server.get, f"/api/runs/{run}/windows/46/track")
        for name, items in OFFERS.items():
            yield name, partial(server.get, f"/api/runs/{run}/offers", item=items)
        for name, question in COMPARISONS.items():
            yield name, partial(server.get, f"/api/datasets/{dataset}/compare", **question)

        def append() -> None:
            files = {"file": self.more.read_bytes()}
            server.http.post(f"/api/datasets/{dataset}/files", files=files).raise_for_status()
            self._imported(dataset)

        yield APPEND, append
        yield "A run then catches up", lambda: until(lambda: server.run(run)["next_window"] > 47)

    def command_line(self) -> Steps:
        def thuds(command: str, *given: str, **options: object) -> None:
            flags = [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]
            self.server.command(command, str(self.file), *given, *flags).check_returncode()

        yield IMPORT, partial(thuds, "inspect")
        yield EXCESS, partial(thuds, "mine", **self.query)
        for name, items in OFFERS.items():
            yield name, partial(thuds, "offers", *(f"--for={item}" for item in items))
        for name, question in COMPARISONS.items():
            yield name, partial(thuds, "compare", **question)

    def python(self) -> Steps:
        ledger = read(self.file).ledger
        yield IMPORT, partial(read, self.file)
        results = miner.mine(ledger, **self.query)
        yield EXCESS, partial(list, results)
        yield TRACK, results.track_record
        for name, items in OFFERS.items():
            yield name, partial(miner.offers, ledger, items)
        for name, question in COMPARISONS.items():
            yield name, partial(miner.compare, ledger, **question)
        yield APPEND, partial(read, self.more, onto=ledger)

    def _imported(self, dataset: str) -> None:
        until(lambda: self.server.get(f"/api/datasets/{dataset}")["status"] == "ready")

    def _wait(self, run: str) -> None:
        assert self.server.reach(run, float("inf"))["status"] == "done"


def measure(page: Page, baskets: int) -> None:
    table: dict[str, dict[str, str]] = defaultdict(dict)
    with Deployment() as server:
        trial = Trial(server, baskets)
        interfaces = {"HTTP": trial.http(), "Browser": trial.browser(page)}
        interfaces |= {"Command": trial.command_line(), "Python": trial.python()}
        for interface, steps in interfaces.items():
            for feature, step in steps:
                began = perf_counter()
                step()
                table[feature][interface] = f"{(perf_counter() - began) * 1000:,.0f}"
        page.goto("about:blank")
    print(f"\n| {baskets:,} baskets, ms | {' | '.join(interfaces)} |\n|---{'|--:' * len(interfaces)}|")
    for feature, cells in table.items():
        print(f"| {feature} | {' | '.join(cells.get(name, '') for name in interfaces)} |", flush=True)


if __name__ == "__main__":
    for kernels in ("closure", "thuds", "excess", "compare"):
        warm_up(kernels)
    with sync_playwright() as driver:
        tab = driver.chromium.launch(executable_path=shutil.which("chromium"), args=FLAGS).new_page()
        tab.set_default_timeout(240_000)
        for size in map(int, sys.argv[1:] or (20_000, 1_000_000)):
            measure(tab, size)
