import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from tests import reference
from tests.deployment import until


def make_baskets(count):
    rng = random.Random(count)
    # New labels keep appearing, so the catalogue grows under the runs.
    return [
        {f"p{item}": rng.randint(-2, 30) for item in rng.sample(range(6 + number // 40), rng.randint(1, 4))}
        for number in range(count)
    ]


def send(server, stream, baskets, first=0):
    body = [{"id": number, "items": items} for number, items in enumerate(baskets, first)]
    headers = {"Authorization": f"Bearer {stream['token']}"}
    response = server.http.post(f"/api/streams/{stream['id']}/baskets", json=body, headers=headers)
    assert response.status_code == 200, response.text
    return response.json()


def rows(server, run):
    return [
        [(tuple(row["items"]), row["utility"], row["baskets"]) for row in each["itemsets"]]
        for each in server.windows(run)
    ]


def assert_exact(server, run, baskets, batch, window, **constraints):
    expected = [reference.answer(each, **constraints) for each in reference.windows(baskets, batch, window)]
    state = server.reach(run, len(expected))
    assert state["status"] == "running", state["error"]
    assert rows(server, run) == expected


def test_runs_on_one_stream_each_get_their_own_exact_answer(each_mode):
    stream, baskets = each_mode.post("/api/streams", kind="pushed"), make_baskets(300)
    queries = [
        {"batch": 20, "window": 3, "k": 5},
        {"batch": 50, "window": 2, "k": 4, "min_items": 2, "with_items": ["p9"], "without_items": ["p10"]},
        {"batch": 30, "window": 2, "k": 6, "engine": "thuds"},
    ]
    baskets = [{item: abs(value) for item, value in basket.items()} for basket in baskets]
    runs = [each_mode.start(stream["id"], **query) for query in queries]
    for first in range(0, 300, 25):
        send(each_mode, stream, baskets[first : first + 25], first)
    for run, query in zip(runs, queries, strict=True):
        query.pop("engine", None)
        assert_exact(each_mode, run, baskets, **query)


def test_concurrent_retries_count_once(each_mode):
    stream, baskets = each_mode.post("/api/streams", kind="pushed"), make_baskets(400)
    run = each_mode.start(stream["id"], batch=400, window=1, k=8)
    firsts = [first for first in range(0, 400, 20) for _ in range(3)]
    with ThreadPoolExecutor(8) as pool:
        answers = list(pool.map(lambda first: send(each_mode, stream, baskets[first : first + 40], first), firsts))
    assert sum(answer["accepted"] for answer in answers) == 400
    assert_exact(each_mode, run, baskets, 400, 1, k=8)


def test_baskets_that_race_the_workers_out_of_order_all_reach_their_windows(each_mode):
    stream, baskets = each_mode.post("/api/streams", kind="pushed", grace=0)["id"], make_baskets(301)
    run, path = each_mode.start(stream, batch="10s", window=3, k=5), f"/api/streams/{stream}/baskets"
    sales = [{"time": 1_700_000_000 + second, "items": items} for second, items in enumerate(baskets)]
    random.Random(0).shuffle(sales)
    with ThreadPoolExecutor(4) as pool:
        sent = pool.map(lambda first: each_mode.http.post(path, json=sales[first : first + 4]), range(0, 301, 4))
        assert all(answer.is_success for answer in sent)
    expected = [reference.answer(each, k=5) for each in reference.windows(baskets[:300], 10, 3)]
    until(lambda: rows(each_mode, run)[: len(expected)] == expected)
    each_mode.post(f"/api/runs/{run}/cancel")


def test_windows_come_by_the_clock_when_nothing_arrives(each_mode):
    stream = each_mode.post("/api/streams", kind="pushed", grace=0)
    run = each_mode.start(stream["id"], batch="1s", window=1)
    send(each_mode, stream, [{"tea": 2}])

    def sizes():
        return "".join(str(window["baskets"]) for window in each_mode.windows(run))

    until(lambda: "100" in sizes())
    assert sizes().count("1") == 1
    each_mode.post(f"/api/runs/{run}/cancel")


def test_a_promotion_takes_its_bundle_to_the_top_and_a_stock_out_removes_it(server):
    stream = server.post("/api/streams", kind="simulated", scenario="steady", rate=2_000)
    run = server.start(stream["id"], batch=500, window=2, k=10, min_items=2)

    def top_after(kind):
        server.post(f"/api/streams/{stream['id']}/events", kind=kind, bundle="Laundry day", seconds=600)
        index = server.get(f"/api/streams/{stream['id']}", run=run)["marks"][-1]["window"] + 2
        server.reach(run, index + 1)
        return [row["items"] for row in server.get(f"/api/runs/{run}/windows/{index}")["itemsets"]]

    bundle = ["Fabric softener", "Laundry pods"]
    assert top_after("promotion")[0] == bundle
    assert bundle not in top_after("stock-out")
    assert server.http.delete(f"/api/datasets/{stream['id']}").is_success


@pytest.mark.parametrize(("mode", "victim"), [("server", "web"), ("cluster", "web"), ("cluster", "redis")])
def test_no_acknowledged_basket_is_lost_when_a_process_is_killed(request, mode, victim):
    server = request.getfixturevalue(mode)
    stream, baskets = server.post("/api/streams", kind="pushed"), make_baskets(600)
    run = server.start(stream["id"], batch=20, window=3, k=5)
    third_sent, killed = threading.Event(), threading.Event()

    def till():
        """Like a real one, it sends again only what was not acknowledged."""
        for first in range(0, 600, 10):
            if first == 200:
                server.reach(run, 3)
                third_sent.set()
            if first == 400:
                killed.wait()
            while True:
                try:
                    send(server, stream, baskets[first : first + 10], first)
                    break
                except httpx.TransportError:
                    time.sleep(0.1)

    process = getattr(server, victim)
    with ThreadPoolExecutor(1) as pool:
        sending = pool.submit(till)
        until(lambda: third_sent.is_set() or sending.done(), every=0.01)
        process.kill()
        killed.set()
        if victim == "redis":
            sending.result()
        process.start()
        sending.result()
    assert server.get(f"/api/streams/{stream['id']}")["baskets"] == 600
    assert_exact(server, run, baskets, 20, 3, k=5)
