"""A deletion gives the disk its room back, and a request that it overtakes gets a 404."""

import pytest

from miner.query import Query
from miner.simulate import Shop
from tests.deployment import until
from thudsweb.datasets.models import Dataset
from thudsweb.runs import api as runs_api
from thudsweb.runs import services, stream_api
from thudsweb.runs.execution import runner, sources
from thudsweb.runs.models import Run
from thudsweb.streams.services import create_pushed, create_simulated


def test_no_process_keeps_a_deleted_datasets_files_open(each_mode):
    dataset = each_mode.upload(b"".join(Shop(items=60, seed=1).csv(500)))
    each_mode.finish(each_mode.start(dataset, k=5, batch=100, window=2))
    roots = [each.process for each in (each_mode.web, *each_mode.workers)]

    def mapped():
        processes = [process for root in roots for process in (root, *root.children())]
        return [file.path for process in processes for file in process.memory_maps() if dataset in file.path]

    assert mapped()
    each_mode.http.delete(f"/api/datasets/{dataset}")
    until(lambda: not mapped())


@pytest.fixture
def delete_after(monkeypatch):
    """Deletes every dataset as soon as this function has returned."""

    def arrange(module, lookup):
        find = getattr(module, lookup)
        monkeypatch.setattr(module, lookup, lambda *args: (find(*args), Dataset.objects.all().delete())[0])

    return arrange


@pytest.mark.parametrize("on_stream", [False, True])
def test_starting_a_run(local_client, user, dataset, delete_after, on_stream):
    dataset = create_pushed(user).dataset if on_stream else dataset
    delete_after(*((runs_api, "owned_dataset") if on_stream else (sources, "replay")))
    response = local_client.post("/api/runs", {"dataset": dataset.pk, "batch": 10}, "application/json")
    assert (response.status_code, Run.objects.count()) == (404, 0)


@pytest.mark.parametrize(("method", "path"), [("get", ""), ("post", "/token")])
def test_using_a_stream(local_client, user, delete_after, method, path):
    stream = create_simulated(user)
    delete_after(stream_api, "owned_stream")
    response = getattr(local_client, method)(f"/api/streams/{stream.dataset_id}{path}")
    assert (response.status_code, response.json()) == (404, {"detail": "This has just been deleted."})


def test_mining_logs_no_error(user, dataset, work_off, monkeypatch, caplog):
    def delete_and_read(*_):
        Dataset.objects.all().delete()
        raise FileNotFoundError

    services.start(user, dataset, Query())
    monkeypatch.setattr(runner, "_supervise", delete_and_read)
    work_off()
    assert not Run.objects.exists()
    assert not [record for record in caplog.records if record.levelname == "ERROR"]
