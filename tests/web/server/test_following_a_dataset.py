"""A run that follows its dataset ends with a fresh run's windows, and mines no more than it must."""

import json
import random
from datetime import datetime, timedelta

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from tests.windows import answers, library_answers
from thudsweb.runs import windows
from thudsweb.runs.execution import slices, tasks
from thudsweb.runs.models import Run

MONDAY = datetime(2025, 3, 3, 9)


class Shopkeeper:
    """One dataset, used through the HTTP API."""

    def __init__(self, client, work_off):
        self.client, self.work_off, self.id, self.orders = client, work_off, None, 0

    def send(self, sales):
        """`sales` has (day, {item: price}) for each order."""
        lines = ["order,date,item,quantity,price"]
        for day, prices in sales:
            self.orders += 1
            when = MONDAY + timedelta(days=day, seconds=self.orders)
            lines += [f"A{self.orders},{when},{item},1,{price}" for item, price in prices.items()]
        file = SimpleUploadedFile(f"{self.orders}.csv", "\n".join(lines).encode())
        sent = self.client.post(f"/api/datasets/{self.id}/files" if self.id else "/api/datasets", {"file": file})
        self.id = sent.json()["id"]
        while (status := self.client.get(f"/api/datasets/{self.id}").json()["status"]) == "importing":
            self.work_off(most=1)
        assert status == "ready"

    def days(self, days):
        self.send([(day, {"tea": 2 + day % 5, "jam": 3}) for day in days for _ in range(2)])

    def start(self, **settings):
        return self.client.post("/api/runs", {"dataset": self.id} | settings, "application/json").json()["id"]

    def ask(self, run, action="", **body):
        path = f"/api/runs/{run}"
        return (
            self.client.post(f"{path}/{action}", body, "application/json") if action else self.client.get(path)
        ).json()

    def settle(self, run, most=500):
        tasks.recover()
        self.work_off(most)
        return answers(json.loads(body) for page in windows.pages(Run.objects.get(pk=run)) for body in page)

    def fresh(self, run):
        found = Run.objects.get(pk=run)
        return library_answers(found.dataset.ledger(), **found.settings)


@pytest.fixture
def shop(local_client, work_off):
    return Shopkeeper(local_client, work_off)


@pytest.mark.parametrize("seed", range(12))
def test_following_gives_a_fresh_runs_windows(shop, seed, monkeypatch):
    rng, last = random.Random(seed), 0
    monkeypatch.setattr(slices, "MOST_SECONDS", seed % 2)

    def sales(days, items, prices=(1, 2, 3, 7)):
        return [(day, {item: rng.choice(prices) for item in rng.sample(items, rng.randint(2, 3))}) for day in days]

    shop.send(sales([0] * 6, ["tea", "jam", "pie", "ham"]))
    query = {"k": 6, "batch": rng.choice(["1d", "2d", "1w", 3, 7, None]), "window": rng.randint(1, 4)}
    run = shop.start(
        follow=True,
        **query,
        **rng.choice([{}, {"without_items": ["bun"]}, {"engine": "thuds"}, {"chance": True}, {"rank": "excess"}]),
    )
    for _ in range(5):
        shop.settle(run, most=rng.choice([0, 1, 3, 500]))
        # Mostly later days, but also late orders, older history, new items and more decimals.
        first = rng.choice([last, last + 1, last + 1, last + 4, rng.randint(-3, last)])
        days = [first + rng.randint(0, 4) for _ in range(rng.randint(1, 9))]
        last = max(last, *days)
        items = ["tea", "jam", "pie", rng.choice(["ham", "ale", "bun", "zest"])]
        shop.send(sales(days, items, rng.choice([(1, 2, 5)] * 5 + [(1.25, 4)])))
        if rng.random() < 0.5:
            assert shop.settle(run) == shop.fresh(run)
    assert shop.settle(run) == shop.fresh(run)
    assert (shop.ask(run)["status"], shop.ask(run)["newer_data"]) == ("done", False)


def test_only_new_windows_and_those_around_a_late_order_are_mined(shop, stored):
    shop.days(range(20))
    run = shop.start(follow=True, batch="1d", window=3)
    shop.settle(run)
    shop.days([8, 20])
    assert shop.ask(run)["status"] == "queued"
    assert shop.settle(run) == shop.fresh(run)
    assert stored == {"history": list(range(18)), "revised": [6, 7, 8, 9], "news": [18]}
    page = shop.client.get(f"/api/runs/{run}/revisions", {"after": 6, "limit": 2}).json()
    assert ([each["window"] for each in page["revisions"]], page["count"], page["more"]) == ([7, 8], 4, True)


def test_a_partial_window_is_news_once_when_it_is_whole(shop, stored):
    shop.days(range(9))
    run = shop.start(follow=True, batch="1w", window=1)
    for days, news in (([9], []), ([13], [1]), ([12, 14], [1])):
        shop.settle(run)
        shop.days(days)
        assert shop.settle(run) == shop.fresh(run) and stored["news"] == news


def test_a_day_that_has_not_ended_is_no_news_until_the_next_begins(shop, stored):
    tomorrow = (datetime.now() - MONDAY).days + 2
    shop.days([tomorrow - 4])
    run = shop.start(follow=True, batch="1d", window=1)
    for day, news in ((tomorrow, [1, 2, 3]), (tomorrow, [1, 2, 3]), (tomorrow + 1, [1, 2, 3, 4])):
        shop.days([day])
        assert shop.settle(run) == shop.fresh(run) and stored["news"] == news


def test_older_history_renumbers_the_windows_and_is_no_news(shop, stored):
    shop.days(range(5))
    run = shop.start(follow=True, batch="1d", window=2)
    shop.settle(run)
    shop.days([-3])
    assert shop.settle(run) == shop.fresh(run) and stored["news"] == [] and shop.ask(run)["revised_at"]


def test_a_run_that_does_not_follow_says_so_and_can_catch_up(shop):
    shop.days(range(5))
    run = shop.start(batch="1d", window=2)
    before = shop.settle(run)
    shop.days([2, 5])
    assert shop.settle(run) == before
    assert [shop.ask(run)[name] for name in ("status", "follow", "newer_data")] == ["done", False, True]
    assert all("Done, newer data" in shop.client.get(page).text for page in ("/", f"/datasets/{shop.id}"))
    assert shop.ask(run, "follow")["status"] == "queued"
    caught_up = shop.settle(run)
    assert caught_up == shop.fresh(run) != before
    shop.ask(run, "follow", follow=False)
    shop.days([6])
    assert shop.settle(run) == caught_up


def test_a_paused_run_follows_when_it_resumes(shop):
    shop.days(range(5))
    run = shop.start(follow=True, batch="1d", window=2)
    before = shop.settle(run)
    shop.days([5])
    assert shop.ask(run, "pause")["status"] == "paused" and shop.settle(run) == before
    shop.ask(run, "resume")
    assert shop.settle(run) == shop.fresh(run) != before


def test_a_run_cancelled_while_it_catches_up_keeps_no_outdated_window(shop, monkeypatch):
    shop.days(range(10))
    run = shop.start(follow=True, batch="1d", window=2)
    shop.settle(run)
    monkeypatch.setattr(slices, "MOST_SECONDS", 0)
    shop.days([4])
    shop.settle(run, most=1)
    shop.ask(run, "cancel")
    assert shop.settle(run) == shop.fresh(run)[:4]
