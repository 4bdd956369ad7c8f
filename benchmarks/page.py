"""The run page on a long run: how soon it opens, how smooth it is while live, and whether its memory stays flat.

python -m benchmarks.page [--windows 5000] [-k 100] [--seconds 40]
"""

import argparse
import shutil
import statistics
from typing import Any

from playwright.sync_api import Browser, Page, sync_playwright

from miner.simulate import Shop
from tests.browser.conftest import FLAGS
from tests.deployment import Deployment

BATCH, WINDOW = 20, 25
PACE = 0.1
OPENINGS = 3
WINDOW_STARTS_MS = 1500
VISITS = 4  # the browser keeps compiled scripts from about the third

# Times are taken inside the page, in milliseconds since the navigation began.
WATCH_OPENING = """
window.opened = new Promise((resolve) => {
  const times = {};
  new MutationObserver((_, observer) => {
    if (document.querySelector("#bundles tbody tr")) times.table ??= performance.now();
    if (!document.querySelector("#chart-tree .trace")) return;
    observer.disconnect();
    resolve({ ...times, charts: performance.now() });
  }).observe(document, { childList: true, subtree: true });
});
"""
WATCH_FRAMES = """(seconds) => new Promise((resolve) => {
  const times = [];
  requestAnimationFrame(function frame(time) {
    times.push(time);
    if (time - times[0] < seconds * 1000) requestAnimationFrame(frame);
    else resolve(times.slice(1).map((time, place) => time - times[place]));
  });
})"""


def opening(browser: Browser, address: str) -> dict[str, str]:
    """A new context has nothing cached. It is also a new window, whose own start-up competes with the page."""
    visits: list[list[Any]] = [[] for _ in range(VISITS)]
    settled: list[Any] = []
    for _ in range(OPENINGS):
        with browser.new_context() as context:
            context.add_init_script(WATCH_OPENING)
            page = context.new_page()
            for times in visits:
                page.goto(address)
                times.append(page.evaluate("window.opened"))
        with browser.new_context() as context:
            context.add_init_script(WATCH_OPENING)
            page = context.new_page()
            page.wait_for_timeout(WINDOW_STARTS_MS)
            page.goto(address)
            settled.append(page.evaluate("window.opened"))
    kinds = {"first visit": visits[0], "first visit, in a window already open": settled, "later visit": visits[-1]}
    return {
        f"{part.capitalize()} drawn, {visit}": f"{statistics.median(each[part] for each in times):,.0f} ms"
        for visit, times in kinds.items()
        for part in ("table", "charts")
    }


def memory(page: Page) -> str:
    tools = page.context.new_cdp_session(page)
    tools.send("HeapProfiler.collectGarbage")
    heap, nodes = tools.send("Runtime.getHeapUsage")["usedSize"], tools.send("Memory.getDOMCounters")["nodes"]
    return f"{heap / 1e6:.1f} MB, {nodes:,} nodes"


def live(browser: Browser, server: Deployment, run: str, seconds: float) -> dict[str, str]:
    page = browser.new_page()
    page.add_init_script(WATCH_OPENING)
    page.goto(f"{server.url}/runs/{run}")
    page.evaluate("window.opened")
    server.post(f"/api/runs/{run}/resume")
    gaps, rows = [], {}
    for _ in range(4):
        gaps += page.evaluate(WATCH_FRAMES, seconds / 4)
        rows[f"Page memory at window {server.run(run)['next_window']:,}"] = memory(page)
    return rows | {
        "Frames a second while live": f"{1000 / statistics.mean(gaps):.0f}",
        "Time between frames, p95": f"{statistics.quantiles(gaps, n=20)[-1]:.0f} ms",
        "Time between frames, longest": f"{max(gaps):.0f} ms",
    }


def long_run(server: Deployment, windows: int, spare: int, k: int) -> str:
    """A run paused after about `windows` windows, with `spare` or more still to mine."""
    overshoot = 3000  # at full speed, it is mined before the pause arrives
    dataset = server.upload(b"".join(Shop().csv(BATCH * (windows + spare + overshoot))))
    run = server.start(dataset, k=k, batch=BATCH, window=WINDOW, min_items=2, max_items=3)
    server.reach(run, windows)
    server.post(f"/api/runs/{run}/pause")
    server.post(f"/api/runs/{run}/pace", pace=PACE)
    return run


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--windows", type=int, default=5000)
    parser.add_argument("-k", type=int, default=100)
    parser.add_argument("--seconds", type=float, default=40, help="how long to watch the live page")
    options = parser.parse_args()

    with Deployment() as server, sync_playwright() as driver:
        run = long_run(server, options.windows, int(2 * options.seconds / PACE), options.k)
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"), args=FLAGS)
        rows = {"Windows stored": f"{server.run(run)['next_window']:,} at k = {options.k}"}
        rows |= opening(browser, f"{server.url}/runs/{run}")
        rows |= live(browser, server, run, options.seconds)
    print("| Run page | Measured |\n|---|---|")
    for name, value in rows.items():
        print(f"| {name} | {value} |")


if __name__ == "__main__":
    main()
