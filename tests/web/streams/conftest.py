import json
import uuid
from datetime import UTC, datetime

import pytest

from miner.query import Query
from thudsweb.streams import batching, feed, intake, progress, services, simulation, status


class Clock:
    """The streams' time of day, which moves only when a test moves it."""

    def __init__(self):
        self.set("2025-03-03T12:00:00")

    def set(self, utc):
        self.now = datetime.fromisoformat(utc).replace(tzinfo=UTC).timestamp()

    def time(self):
        return self.now


@pytest.fixture
def clock(monkeypatch):
    clock = Clock()
    for module in (batching, feed, intake, progress, services, simulation, status):
        monkeypatch.setattr(module, "time", clock)
    return clock


class Stream:
    """A stream made and used through the HTTP API, with runs' feeds opened directly."""

    def __init__(self, client, **settings):
        self.client = client
        made = client.post("/api/streams", settings, "application/json")
        assert made.status_code == 201, made.content
        self.id, self.token = made.json()["id"], made.json().get("token")
        self.path = f"/api/streams/{self.id}"

    def send(self, body, token=None):
        body = body if isinstance(body, str | bytes) else json.dumps(body)
        headers = {"Authorization": f"Bearer {token or self.token}"}
        return self.client.post(f"{self.path}/baskets", body, "application/json", headers=headers)

    def push(self, body):
        response = self.send(body)
        assert response.status_code == 200, response.content
        return response.json()

    def state(self, **parameters):
        return self.client.get(self.path, parameters).json()

    def attach(self, **query):
        from thudsweb.datasets.models import Dataset

        run = uuid.uuid4()
        feed.attach(run, Dataset.objects.get(pk=self.id), Query(**query))
        return run


@pytest.fixture
def pushed(local_client, clock):
    return lambda **settings: Stream(local_client, kind="pushed", **settings)


@pytest.fixture
def simulated(local_client, clock):
    return lambda **settings: Stream(local_client, kind="simulated", **settings)


@pytest.fixture
def contents():
    """A run's closed batches, each as {order: {label: value}}."""
    from miner.data.amounts import amount

    def read(run, first=0):
        reader, index = feed.Feed(run), first
        while reader.batch(index):
            index += 1
        log, _, edges, _ = feed.retained(run, first, index)
        starts, items, values = log.baskets
        return [
            {
                log.order(basket): {
                    log.catalog.labels[items[line]]: amount(values[line], log.scale)
                    for line in range(starts[basket], starts[basket + 1])
                }
                for basket in range(edges[batch], edges[batch + 1])
            }
            for batch in range(len(edges) - 1)
        ]

    return read
