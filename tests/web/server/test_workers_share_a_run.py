"""Two workers on Redis and PostgreSQL mine one stored run, and a reader cannot tell."""

import re

from miner.readers import read
from miner.simulate import Shop
from tests.deployment import Deployment
from tests.windows import answers, library_answers

SETTINGS = {"k": 20, "batch": 2, "window": 50}


def test_a_long_run_is_split_and_its_windows_come_in_order(real_services, tmp_path):
    file = tmp_path / "orders.csv"
    file.write_bytes(b"".join(Shop(items=60, seed=1).csv(12_000)))
    with Deployment(workers=2) as server:
        run = server.start(server.upload(file.read_bytes()), **SETTINGS)
        windows, status = [], None
        while status != "done":
            status = server.reach(run, len(windows) + 1)["status"]
            page = server.get(f"/api/runs/{run}/windows", after=len(windows) - 1)
            windows += page["windows"]
            status = None if page["more"] else status
            assert status != "failed"
        assert re.search(rf"run {run}: windows \d+ to \d+ go to another worker", server.logs)
    assert answers(windows) == library_answers(read(file).ledger, **SETTINGS)
