"""Writes a data folder with an earlier release, and records what that release answered. See README.md."""

import json
import shutil
import sqlite3
import sys
import tarfile
from contextlib import closing
from pathlib import Path

from miner.simulate import Shop
from tests.deployment import Deployment, until

QUERY = {"k": 5, "window": 2, "min_items": 2}
SHOP = Shop(items=40, seed=7)


def pushed_baskets(first, stop):
    starts, items, values = SHOP.baskets(first, stop)
    labels = [SHOP.catalog.labels[item] for item in items]
    lines = [(label, f"{value}e-{SHOP.scale}") for label, value in zip(labels, values, strict=True)]
    return [{"id": first + n, "items": dict(lines[starts[n] : starts[n + 1]])} for n in range(stop - first)]


def fill(server):
    orders = b"".join(SHOP.csv(600))
    datasets = {name: server.upload(orders, f"{name}.csv") for name in ("kept", "discarded")}
    server.http.delete(f"/api/datasets/{datasets['discarded']}/files").raise_for_status()
    datasets["simulated"] = server.post("/api/streams", kind="simulated", items=40, rate=100)["id"]
    tills = datasets["pushed"] = server.post("/api/streams", kind="pushed", grace=1)["id"]

    runs = {}
    for name, dataset, settings in [
        ("done", "kept", {"batch": "1h"}),
        ("thuds", "discarded", {"batch": 100, "engine": "thuds"}),
        ("paused", "kept", {"batch": 100, "pace": 3600}),
        ("cancelled", "kept", {"batch": 100, "pace": 3600}),
        ("simulated", "simulated", {"batch": 50}),
        ("counted", "pushed", {"batch": 20}),
        ("timed", "pushed", {"batch": "2s"}),
    ]:
        runs[name] = server.start(datasets[dataset], name=name, **QUERY, **settings)
    for first in range(0, 100, 20):
        server.http.post(f"/api/streams/{tills}/baskets", json=pushed_baskets(first, first + 20)).raise_for_status()
        server.reach(runs["timed"], first // 20 + 1)
    server.post(f"/api/streams/{datasets['simulated']}/events", kind="promotion")
    server.http.patch(f"/api/streams/{datasets['simulated']}", json={"paused": True}).raise_for_status()
    for name, action in (("paused", "pause"), ("timed", "pause"), ("cancelled", "cancel")):
        server.reach(runs[name], 1)
        server.post(f"/api/runs/{runs[name]}/{action}")
    server.finish(runs["done"])
    server.finish(runs["thuds"])
    until(lambda: not any(server.run(runs[name])["lag"] for name in ("simulated", "counted")))
    return {
        "datasets": {name: server.get(f"/api/datasets/{pk}") for name, pk in datasets.items()},
        "share": {name: server.post(f"/api/runs/{runs[name]}/share")["token"] for name in ("done", "counted")},
        "runs": {name: server.run(pk) for name, pk in runs.items()},
        "windows": {name: server.windows(pk) for name, pk in runs.items()},
        "bundles": {name: server.get(f"/api/runs/{pk}/bundle", rank=1, window=0) for name, pk in runs.items()},
        "pushed": pushed_baskets(0, 140),
    }


def pack(home, recorded, archive):
    """Random tokens give way to ones that are plainly no secret, and the machine's name and key are left out."""
    with closing(sqlite3.connect(home / "thuds.sqlite3", isolation_level=None)) as database:
        database.executescript(
            "DELETE FROM runs_worker; UPDATE streams_stream SET token = 'till_example';"
            "UPDATE runs_run SET share_token = 'example-' || name WHERE share_token <> '';"
            "PRAGMA journal_mode = DELETE; VACUUM;"
        )
    recorded["share"] = {name: f"example-{name}" for name in recorded["share"]}
    (home / "recorded.json").write_text(json.dumps(recorded))
    shutil.rmtree(home / "tmp")
    with tarfile.open(archive, "w:xz") as tar:
        for name in ("thuds.sqlite3", "datasets", "recorded.json"):
            tar.add(home / name, name, filter=lambda entry: entry.replace(uname="", gname="", deep=False))


if __name__ == "__main__":
    with Deployment() as deployment:
        answers = fill(deployment)
        deployment.web.stop(15)
        pack(deployment.home, answers, Path(sys.argv[1]))
