import json
from datetime import UTC, datetime

import pytest

from miner.data.amounts import amount
from miner.query import Query
from thudsweb.datasets.models import Dataset
from thudsweb.runs import services as runs
from thudsweb.runs import windows
from thudsweb.runs.models import StreamOffset
from thudsweb.streams import services, status
from thudsweb.streams.pushed import intake
from thudsweb.streams.pushed import source as pushed_source
from thudsweb.streams.reader import BatchReader, source_of
from thudsweb.streams.simulated import simulation
from thudsweb.streams.simulated import source as simulated_source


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
    for module in (pushed_source, simulated_source, intake, services, simulation, status):
        monkeypatch.setattr(module, "time", clock)
    return clock


class Stream:
    """A stream made and used through the HTTP API."""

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
        dataset = Dataset.objects.get(pk=self.id)
        return runs.start(dataset.owner, dataset, Query(**query))


@pytest.fixture
def pushed(local_client, clock):
    return lambda **settings: Stream(local_client, kind="pushed", **settings)


@pytest.fixture
def simulated(local_client, clock):
    return lambda **settings: Stream(local_client, kind="simulated", **settings)


@pytest.fixture
def source():
    """A run's source, as the stream now is."""
    return lambda run: source_of(simulation.advance(StreamOffset.objects.get(run=run).stream), run.query)


@pytest.fixture
def closed(source):
    """What is kept of a run's closed batches, whether or not it has mined them."""

    def read(run, first=0):
        now, origin = source(run), StreamOffset.objects.get(run=run).origin
        origin = now.first_filled(now.oldest()) if origin is None else origin
        return BatchReader(now, origin).read(first, now.closed() - origin)

    return read


@pytest.fixture
def contents(closed):
    """Those batches, each as {order: {label: value}}."""

    def read(run, first=0):
        log, _, edges, _ = closed(run, first)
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


@pytest.fixture
def mined(work_off):
    """Gives the workers some turns, and then a run's windows."""

    def mine(run, turns=8):
        work_off(most=turns)
        run.refresh_from_db()
        return [json.loads(body) for page in windows.pages(run) for body in page]

    return mine
