from datetime import timedelta

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone

from miner.simulate import BASKETS_A_DAY, Shop
from tests.receivers import http_receiver, smtp_receiver
from thudsweb import scheduler
from thudsweb.alerts.models import Delivery, Subscription
from thudsweb.connections import services as connections
from thudsweb.runs.execution import tasks


@pytest.fixture
def hook(transactional_db):
    with http_receiver() as receiver:
        receiver.token = "s3cret-hook-token"
        connections.add("hook", f"json://{receiver.host}/{receiver.token}", is_channel=True)
        yield receiver


@pytest.fixture
def mail(transactional_db):
    with smtp_receiver() as receiver:
        connections.add("mail", receiver.address, is_channel=True)
        yield receiver


class Team:
    """One dataset, a run on it and its alerts, through the HTTP API."""

    def __init__(self, client, work_off):
        self.client, self.work_off, self.dataset, self.run = client, work_off, None, None

    def ask(self, method, path, status=200, **body):
        answer = getattr(self.client, method)(f"/api/{path}", body, content_type="application/json")
        assert answer.status_code == status, answer.text
        return answer.json() if answer.content else None

    def upload(self, content, name="orders.csv"):
        path = f"/api/datasets/{self.dataset}/files" if self.dataset else "/api/datasets"
        self.dataset = self.client.post(path, {"file": SimpleUploadedFile(name, content)}).json()["id"]
        self.settle()

    def open_shop(self, days, events=(), seed=1):
        self.shop = Shop("steady", seed=seed, events=events)
        self._header, *lines = b"".join(self.shop.csv(days * BASKETS_A_DAY)).splitlines(keepends=True)
        self._days = [[] for _ in range(days)]
        for line in lines:
            self._days[(int(line.partition(b",")[0]) - 1) // BASKETS_A_DAY].append(line)

    def sell(self, first, stop):
        self.upload(self._header + b"".join(line for day in self._days[first:stop] for line in day), f"{first}.csv")

    def start(self, **query):
        self.run = self.ask("post", "runs", 201, dataset=self.dataset, **{"k": 10, "min_items": 2} | query)["id"]

    def subscribe(self, status=200, **settings):
        return self.ask("patch", f"runs/{self.run}/alerts", status, **settings)

    def watch(self, items, direction, value, status=201):
        return self.ask(
            "post", f"runs/{self.run}/alerts/watches", status, items=items, direction=direction, value=value
        )

    def send_test(self):
        self.ask("post", f"runs/{self.run}/alerts/test", 202)
        self.work_off(20)

    def settle(self):
        self.work_off()
        tasks.recover()
        self.work_off()

    def wait(self):
        """As if all that is scheduled had come due."""
        for model in (Subscription, Delivery):
            model.objects.exclude(due=None).update(due=timezone.now() - timedelta(minutes=1))
        scheduler.recover()
        self.work_off(20)

    @property
    def alerts(self):
        return self.ask("get", "alerts", run=self.run, limit=200)["alerts"]


@pytest.fixture
def team(local_client, work_off):
    return Team(local_client, work_off)
