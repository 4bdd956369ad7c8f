import tempfile
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from uuid import uuid4

import pytest

from tests import stores
from thudsweb.connections import services as connections


@pytest.fixture(scope="module")
def start_store(real_services):
    """Starts each kind of store once, when it is first asked for."""
    with ExitStack() as stack:

        @cache
        def start(kind):
            if missing := [name for name in kind.programs if not stores.program(name)]:
                pytest.skip(f"{missing[0]} must be installed; .ci/run shows how")
            store = kind(Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="thuds-store-"))))
            stack.callback(store.close)
            return store

        yield start


class Shop:
    """A source, through the API, with its tasks run here."""

    def __init__(self, client, work_off):
        self.client, self.work_off = client, work_off

    def send(self, address, **settings):
        name = connections.add(f"shop-{uuid4().hex[:6]}", address, usernames=["*"]).name
        return self.client.post("/api/sources", {"connection": name} | settings, "application/json")

    def create(self, address, **settings):
        answer = self.send(address, **settings)
        assert answer.status_code == 201, answer.text
        self.id = answer.json()["id"]
        self.work_off()

    def change(self, **settings):
        return self.client.patch(f"/api/sources/{self.id}", settings, "application/json")

    def pull(self):
        assert self.client.post(f"/api/sources/{self.id}/pull").status_code == 202
        self.work_off()
        return self.source["pulls"][0]

    @property
    def source(self):
        return self.client.get(f"/api/sources/{self.id}").json()

    @property
    def dataset(self):
        return self.client.get(f"/api/datasets/{self.id}").json()

    @property
    def figures(self):
        """Baskets, and their total."""
        assert not self.source["error"]
        return self.dataset["baskets"], self.dataset["total"]


@pytest.fixture
def shop(work_off, local_client):
    return Shop(local_client, work_off)
