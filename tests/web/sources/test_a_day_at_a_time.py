"""Pulled a day at a time on real servers, through kill -9 and an outage, a shop has the windows of one upload."""

from itertools import groupby

import pytest

from miner.simulate import Shop
from tests import stores
from tests.daily import DailyLoad, answers, joined
from tests.deployment import Deployment, until

COLUMNS = """order_id varchar(20), sold_at timestamp, product varchar(80), category varchar(80),
    price decimal(9, 2), quantity integer"""
DAYS = 7


def days():
    """Each day's file. Its ninety orders are a minute apart."""
    header, *lines = b"".join(Shop(items=40, seed=3).csv(DAYS * 90)).splitlines(keepends=True)
    files = [header.replace(b"time", b"sold_at")] * DAYS
    for number, (order, own) in enumerate(groupby(lines, lambda line: line.split(b",")[0])):
        day, minute = divmod(number, 90)
        time = f"2025-03-0{day + 1} {9 + minute // 60:02}:{minute % 60:02}:00".encode()
        files[day] += b"".join(b",".join([order, time, line.split(b",", 2)[2]]) for line in own)
    return files


@pytest.mark.parametrize(("kind", "workers"), [(stores.PostgreSQL, 2), (stores.MariaDB, None), (stores.Bucket, None)])
def test_daily_pulls_end_like_one_upload(start_store, kind, workers):
    files = days()
    with Deployment(workers) as server:
        load = DailyLoad(server, start_store(kind), COLUMNS, query="SELECT * FROM sales", cursor="sold_at")
        interrupted = 0
        for number, day in enumerate(files[:-1]):
            load.sell(day)
            if number in (0, 2):
                interrupted += load.pull_and_kill(delay=number / 20)
                assert not load.settle()["error"]
            elif number == 3:
                with load.store.outage():
                    assert load.pull()["status"] == "failing"
            else:
                assert not load.pull()["error"]
        assert interrupted

        # The last day comes by the schedule alone, which outlives the processes that knew of it.
        server.http.patch(load.path, json={"every": "10s"})
        load.settle()
        for process in (server.web, *server.workers):
            process.kill()
        load.sell(files[-1])
        for process in (server.web, *server.workers):
            process.start()
        server.web.wait_until(server.health)
        until(lambda: server.get(f"/api/datasets/{load.dataset}")["baskets"] == DAYS * 90)

        whole = server.upload(joined(files))
        query = {"batch": "1d", "window": 3, "k": 20, "min_items": 2, "max_items": 3}
        expected = answers(server, whole, **query)
        assert len(expected) == DAYS - 2
        assert answers(server, load.dataset, **query) == expected
        assert stores.PASSWORD not in server.logs
