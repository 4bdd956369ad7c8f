import random

import numpy as np
import pytest
from asgiref.sync import async_to_sync
from django.test import Client

from miner.data.catalog import Catalog
from miner.data.ledger import Column, Ledger, Measure
from miner.query import Query
from thudsweb.datasets.services import store_ledger
from thudsweb.runs import services

LABELS = ["<b>x</b>", "=1+1", "007", "tea & jam", "crème"]


class Shop:
    """Random orders, kept as plain lines so that tests can work out any answer by hand."""

    def __init__(self, orders=40):
        rng = random.Random(1)
        self.orders = orders
        self.lines = [
            {
                "order": order,
                "item": LABELS[item],
                "store": "South" if order % 3 else "North",
                "category": "AABBC"[item],
                "revenue": rng.randint(1, 999),
                "profit": rng.randint(-200, 400),
            }
            for order in range(orders)
            for item in sorted(rng.sample(range(5), rng.randint(1, 4)))
        ]

    def ledger(self):
        def column(name, labels):
            return Column(np.array([labels.index(line[name]) for line in self.lines], np.int32), labels)

        return Ledger(
            np.searchsorted([line["order"] for line in self.lines], np.arange(self.orders + 1)),
            column("item", LABELS).codes,
            Catalog(LABELS),
            {name: Measure(np.array([line[name] for line in self.lines]), 2) for name in ("revenue", "profit")},
            {"store": column("store", ["North", "South"]), "category": column("category", ["A", "B", "C"])},
            orders=np.array([f"T{order}" for order in range(self.orders)], "S"),
        )

    def baskets(self, measure="revenue", where=None, roll_up="item", without_orders=()):
        """{order: {label: cents}}"""
        baskets = {}
        for line in self.lines:
            order = f"T{line['order']}"
            if order not in without_orders and all(line[name] in kept for name, kept in (where or {}).items()):
                basket = baskets.setdefault(order, {})
                basket[line[roll_up]] = basket.get(line[roll_up], 0) + line[measure]
        return baskets


@pytest.fixture
def shop():
    return Shop()


@pytest.fixture
def mined(user, work_off, shop):
    """A function that runs a query to its end, on the shop unless it is given a ledger."""

    def mine(ledger=None, **settings):
        dataset = store_ledger(user, "Corner <i>shop</i>.csv", ledger or shop.ledger())
        run = services.start(user, dataset, Query(**{"k": 3, "batch": 4, "window": 2} | settings))
        work_off()
        run.refresh_from_db()
        assert run.status == "done", run.error
        return run

    return mine


@pytest.fixture
def stranger():
    """A visitor from another machine, who is not signed in."""
    return Client(headers={"host": "localhost"}, REMOTE_ADDR="192.0.2.7")


@pytest.fixture
def download(local_client):
    """A function that gives the pieces of an export as they are sent."""

    def pieces(path, client=local_client):
        response = client.get(path)
        assert response.status_code == 200
        assert response.is_async

        async def collect():
            return [piece async for piece in response.streaming_content]

        return async_to_sync(collect)()

    return pieces
