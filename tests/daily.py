"""Feeding a real deployment a day's sales at a time through a source, with faults on the way."""

import csv
import io
import time
from collections.abc import Sequence
from typing import Any

from tests import stores
from tests.deployment import Deployment, until


class DailyLoad:
    """`columns` declares the table's, for a database. Days are CSV files with those columns."""

    def __init__(self, server: Deployment, store: stores.Store, columns: str, **sql: str) -> None:
        self.server, self.store, self.days = server, store, 0
        if isinstance(store, stores.Database):
            store.run(f"CREATE TABLE sales ({columns})")
        else:
            sql = {}
        outcome = server.command("connection", "add", "shop", stdin=store.address)
        assert outcome.returncode == 0, outcome.stderr
        self.dataset = server.post("/api/sources", connection="shop", every="1mo", **sql)["id"]
        self.path = f"/api/sources/{self.dataset}"
        self.settle()

    def sell(self, day: bytes) -> None:
        self.days += 1
        if isinstance(self.store, stores.Database):
            rows = list(csv.reader(io.StringIO(day.decode())))[1:]
            self.store.insert("sales", [[field or None for field in row] for row in rows])
        elif isinstance(self.store, stores.Bucket | stores.Folder):
            self.store.put(f"day {self.days}.csv", day)

    def pull(self) -> dict[str, Any]:
        self.server.post(f"{self.path}/pull")
        return self.settle()

    def pull_and_kill(self, delay: float) -> bool:
        """kill -9 whatever pulls, and start it again. Returns whether the pull was still unfinished."""
        before = self.server.get(self.path)["pulls"]
        self.server.post(f"{self.path}/pull")
        until(lambda: (now := self.server.get(self.path))["status"] == "pulling" or now["pulls"] != before, every=0.005)
        time.sleep(delay)
        victims = self.server.workers or [self.server.web]
        for process in victims:
            process.kill()
        for process in victims:
            process.start()
        self.server.web.wait_until(self.server.health)
        return self.server.get(self.path)["status"] == "pulling"

    def settle(self) -> dict[str, Any]:
        """The source's state once no pull is due or under way."""

        def idle() -> dict[str, Any] | None:
            state = self.server.get(self.path)
            is_due = (state["next_pull"] or "") <= time.strftime("%Y-%m-%dT%H:%M:%S~", time.gmtime(time.time() + 3))
            return None if is_due else state

        state = until(idle)
        until(lambda: not (now := self.server.get(f"/api/datasets/{self.dataset}"))["files"] or not now["progress"])
        return state


def joined(days: Sequence[bytes]) -> bytes:
    return days[0] + b"".join(day.partition(b"\n")[2] for day in days[1:])


def answers(server: Deployment, dataset: str, **query: Any) -> Sequence[Any]:
    windows = server.finish(server.start(dataset, **query))
    return [
        (
            each["start"],
            each["total"],
            [(sorted(row["items"]), row["utility"], row["baskets"]) for row in each["itemsets"]],
        )
        for each in windows
    ]
