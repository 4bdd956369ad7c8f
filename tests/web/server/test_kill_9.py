"""Any one process may be killed in the middle of a run: nothing is lost or stored twice, and a viewer catches up."""

import json
import signal
from contextlib import ExitStack

from websockets.sync.client import connect

from miner.simulate import Shop
from tests.deployment import PATIENCE, until
from tests.windows import answers

SETTINGS = {"k": 5, "batch": 20, "window": 3}
ORDERS = b"".join(Shop(items=60, seed=1).csv(6000))
BASKETS = [{"id": f"b{n}", "items": {f"item {n % 7}": 1 + n % 5, f"item {7 + n % 3}": 2}} for n in range(400)]


class Workload:
    """A stored run and a run on a pushed stream, both under way, with a viewer on the first."""

    def __init__(self, deployment):
        self.server, self.sockets = deployment, ExitStack()
        self.dataset = deployment.upload(ORDERS)
        self.stream = deployment.post("/api/streams", kind="pushed", name="Till")
        self.live = deployment.start(self.stream["id"], **SETTINGS)
        self.push(BASKETS[:200])
        deployment.reach(self.live, 1)
        # At this pace a worker holds the lease nearly all the time.
        self.stored = deployment.start(self.dataset, pace=0.12, **SETTINGS)
        deployment.reach(self.stored, 3)
        self.view()

    def view(self):
        self.socket = self.sockets.enter_context(
            connect(self.server.socket_url(self.stored), proxy=None, max_queue=None)
        )

    def push(self, baskets):
        headers = {"Authorization": f"Bearer {self.stream['token']}"}
        self.server.http.post(
            f"/api/streams/{self.stream['id']}/baskets", json=baskets, headers=headers
        ).raise_for_status()

    def see(self, wanted):
        while not wanted(json.loads(self.socket.recv(PATIENCE)).get("run", {})):
            pass

    def check(self):
        """The runs go on with no help, and end as undisturbed ones do."""
        server = self.server
        reached = server.run(self.stored)["next_window"]
        assert reached < 290
        self.push(BASKETS[180:])  # with a retry of some that were acknowledged
        assert server.reach(self.stored, reached + 2)["status"] == "running"
        server.post(f"/api/runs/{self.stored}/pace", pace=0)
        self.see(lambda run: run.get("status") == "done")
        self.sockets.close()
        undisturbed = server.finish(server.start(self.dataset, **SETTINGS))
        assert answers(server.finish(self.stored)) == answers(undisturbed)
        assert [window["window"] for window in undisturbed] == list(range(298))

        server.reach(self.live, 18)
        totals = [sum(sum(basket["items"].values()) for basket in BASKETS[n * 20 : n * 20 + 60]) for n in range(18)]
        assert [window["total"] for window in server.windows(self.live)] == totals
        again = server.start(self.stream["id"], **SETTINGS)
        server.reach(again, 18)
        assert answers(server.windows(self.live)) == answers(server.windows(again))


def test_a_worker_child(cluster):
    work = Workload(cluster)
    for child in cluster.workers[0].process.children():
        child.kill()
    work.check()


def test_a_whole_worker(cluster):
    work = Workload(cluster)
    cluster.workers[0].kill()
    work.see(lambda run: "No worker is running" in (run.get("notice") or ""))
    assert cluster.health()["problem"] == "no-worker"
    cluster.workers[0].start()
    work.check()


def test_the_web_process(cluster):
    work = Workload(cluster)
    cluster.web.kill()
    cluster.web.start()
    until(cluster.health)
    work.view()
    work.check()


def test_redis(cluster):
    work = Workload(cluster)
    cluster.redis.kill()
    work.see(lambda run: "cannot reach Redis" in (run.get("notice") or ""))
    work.push(BASKETS[200:300])
    meanwhile = cluster.start(work.dataset, **SETTINGS)
    cluster.redis.start()
    work.check()
    assert len(cluster.finish(meanwhile)) == 298


def test_postgres(cluster):
    work = Workload(cluster)
    cluster.postgres.stop(signal.SIGQUIT)
    cluster.postgres.start()
    until(lambda: cluster.health().get("status") == "ok")
    work.check()


def test_the_one_process_server(server):
    work = Workload(server)
    server.web.kill()
    server.web.start()
    until(server.health)
    work.view()
    work.check()
