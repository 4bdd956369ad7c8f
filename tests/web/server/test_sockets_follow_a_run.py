"""A real server pushes a run's changes, in both modes."""

import json
import time

import numpy as np
import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from miner.simulate import Shop
from tests.deployment import PATIENCE, until

SETTINGS = {"k": 5, "batch": 100, "window": 3}


@pytest.fixture(scope="module")
def orders(each_mode):
    return each_mode.upload(b"".join(Shop(items=60, seed=1).csv(2000)))


def receive_until(socket, wanted):
    messages = [json.loads(socket.recv(PATIENCE))]
    while not wanted(messages[-1]):
        messages.append(json.loads(socket.recv(PATIENCE)))
    return messages


def is_window(index):
    return lambda message: message["type"] == "window" and message["window"]["window"] == index


def test_a_viewer_gets_the_state_on_connect_and_then_what_is_new(each_mode, orders):
    run = each_mode.start(orders, pace=3600, **SETTINGS)
    each_mode.reach(run, 1)
    with connect(each_mode.socket_url(run), proxy=None) as socket:
        first = receive_until(socket, is_window(0))
        assert first[0]["run"]["next_window"] == 1
        each_mode.post(f"/api/runs/{run}/pace", pace=0.02)
        later = receive_until(socket, is_window(17))
    indexes = [message["window"]["window"] for message in later if message["type"] == "window"]
    assert indexes == sorted(set(indexes))
    assert later[-2]["run"]["status"] == "done"
    assert later[-1]["window"] == each_mode.windows(run)[-1]


def test_revoking_a_link_or_deleting_the_run_closes_the_socket(each_mode, orders):
    run = each_mode.start(orders, **SETTINGS)
    token = each_mode.post(f"/api/runs/{run}/share")["token"]
    # A request through a proxy is never the local user's.
    stranger = {"additional_headers": {"Via": "1.1 proxy"}, "proxy": None}
    with pytest.raises(InvalidStatus, match="403"):
        connect(each_mode.socket_url(run), **stranger)
    with (
        connect(f"{each_mode.socket_url(run)}?share={token}", **stranger) as guest,
        connect(each_mode.socket_url(run), proxy=None) as owner,
    ):
        for socket, path in ((guest, f"/api/runs/{run}/share"), (owner, f"/api/runs/{run}")):
            receive_until(socket, is_window(17))
            each_mode.http.delete(path)
            with pytest.raises(ConnectionClosed, match="4404"):
                receive_until(socket, lambda _: False)


def test_cancelling_stops_a_kernel_and_a_heavy_run_starves_nobody(each_mode, orders):
    # Baskets that are each most of a catalogue have more itemsets than any search can go through.
    random = np.random.default_rng(1)
    lines = [
        f"{order},i{item},1,{random.integers(1, 9)}\n"
        for order in range(500)
        for item in range(300)
        if random.random() < 0.9
    ]
    dense = each_mode.upload(("order,item,quantity,price\n" + "".join(lines)).encode())
    heavy = each_mode.start(dense, k=1000, max_seconds=3600)
    until(lambda: (state := each_mode.run(heavy))["status"] == "running" and not state["notice"])
    assert len(each_mode.finish(each_mode.start(orders, **SETTINGS))) == 18
    assert each_mode.run(heavy)["status"] == "running"

    each_mode.post(f"/api/runs/{heavy}/cancel")
    roots = [each.process for each in (each_mode.web, *each_mode.workers)]
    processes = [process for root in roots for process in (root, *root.children())]

    def is_idle():
        before = sum(sum(process.cpu_times()[:2]) for process in processes)
        time.sleep(1)
        return sum(sum(process.cpu_times()[:2]) for process in processes) - before < 0.08

    until(is_idle)
