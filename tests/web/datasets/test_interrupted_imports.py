"""Lost messages, dead workers, a full disk, and a user who does not wait."""

import errno
import os
from datetime import timedelta

import duckdb
import pytest
from django.core.cache import cache
from django.db.models import F

from miner import readers
from miner.readers.tables import database
from miner.simulate import Shop
from tests.deployment import until
from tests.exports import MARCH
from thudsweb.datasets import importer, services, tasks
from thudsweb.datasets.models import Dataset, Import


class Killed(BaseException):
    """Like a killed worker, it leaves the import no chance to record anything."""


def sweep_later(api):
    a_while = timedelta(minutes=1)
    Import.objects.update(leased_until=F("leased_until") - a_while, due=F("due") - a_while)
    tasks.recover()
    api.work_off()


@pytest.fixture
def queued(api):
    return api.send({"march.csv": MARCH}).json()


@pytest.fixture
def after_reading(monkeypatch):
    """Makes something happen each time that the reader has just finished."""
    read = readers.read

    def arrange(happen):
        monkeypatch.setattr(readers, "read", lambda *args, **options: (read(*args, **options), happen())[0])

    return arrange


def fail_with(error):
    def fail():
        raise error

    return fail


def test_a_second_message_does_not_start_a_second_import(api, queued, after_reading):
    job = str(Import.objects.get().pk)
    attempts = []
    after_reading(lambda: (attempts.append(1), importer.run(job, 0)))
    api.work_off()
    importer.run(job, 0)
    assert (len(attempts), api.get(queued)["status"]) == (1, "ready")


def test_an_import_that_keeps_killing_its_worker_fails(api, queued, after_reading, on_disk):
    after_reading(fail_with(Killed))
    for _ in range(importer.MOST_ATTEMPTS):
        with pytest.raises(Killed):
            sweep_later(api)
    sweep_later(api)
    assert (api.get(queued)["status"], api.get(queued)["error"]) == ("failed", importer.GAVE_UP)
    assert list(on_disk().values()) == [MARCH]


def test_a_full_disk_is_shown_and_waited_out(api, queued, after_reading):
    after_reading(fail_with(OSError(errno.ENOSPC, "No space left on device")))
    for _ in range(importer.MOST_ATTEMPTS + 1):
        sweep_later(api)
    assert api.get(queued)["progress"]["stage"] == importer.DISK_FULL
    after_reading(lambda: None)
    sweep_later(api)
    assert api.get(queued)["total"] == 31.5


@pytest.mark.parametrize(
    "error",
    [
        duckdb.IOException(f'IO Error: Could not write file "part1": {os.strerror(errno.ENOSPC)}'),
        duckdb.OutOfMemoryException("failed to offload data block.\nThis limit was set by 'max_temp_directory_size'"),
    ],
)
def test_a_disk_that_fills_under_the_reader_is_not_blamed_on_the_file(api, queued, monkeypatch, error):
    def fail(*_):
        raise error

    with monkeypatch.context() as full:
        full.setattr(database.Database, "rows", fail)
        full.setattr(database.Database, "create", fail)
        api.work_off()
        assert api.get(queued)["progress"]["stage"] == importer.DISK_FULL
        refused = api.send({"march.csv": MARCH})
        assert (refused.status_code, Dataset.objects.count()) == (507, 1)
    cache.clear()
    sweep_later(api)
    assert api.get(queued)["total"] == 31.5


def test_a_missing_worker_is_shown(api, queued):
    Import.objects.update(offered=F("offered") - timedelta(minutes=1))
    assert "No worker" in api.client.get(queued["url"]).text


def test_deleting_during_an_import_leaves_no_file(api, queued, after_reading, on_disk):
    after_reading(lambda: services.delete(Dataset.objects.get()))
    api.work_off()
    assert not on_disk()


def test_cancelling_during_an_import_keeps_only_the_upload(api, queued, after_reading, on_disk):
    after_reading(lambda: services.cancel_import(Dataset.objects.get()))
    api.work_off()
    assert api.get(queued)["status"] == "needs_mapping"
    assert list(on_disk().values()) == [MARCH]


def send(server, content):
    return "/api/datasets/" + server.http.post("/api/datasets", files={"file": ("shop.csv", content)}).json()["id"]


def outcome(server, address):
    until(lambda: server.get(address)["status"] != "importing")
    return server.get(address)


def test_an_import_survives_its_worker_being_killed(cluster):
    worker = cluster.workers[0]
    address = send(cluster, b"".join(Shop(seed=1).csv(80_000)))
    until(lambda: "import attempt 1" in worker.log.read_text(), every=0.005)
    worker.kill()
    worker.start()
    dataset = outcome(cluster, address)
    assert (dataset["status"], dataset["baskets"]) == ("ready", 80_000)
    assert "import attempt 2" in worker.log.read_text()
    assert not list(cluster.home.glob("datasets/*/importing/*"))


def test_an_upload_made_while_redis_is_down_is_imported_when_it_is_back(cluster):
    cluster.redis.kill()
    address = send(cluster, MARCH)
    assert cluster.get(address)["status"] == "importing"
    cluster.redis.start()
    assert outcome(cluster, address)["total"] == 31.5


def test_what_a_killed_web_process_was_receiving_is_removed_later(api, settings):
    left, arriving = (settings.FILE_UPLOAD_TEMP_DIR / name for name in ("upload-left", "upload-arriving"))
    left.mkdir()
    arriving.mkdir()
    (spooled := settings.FILE_UPLOAD_TEMP_DIR / "tmp1.upload.csv").touch()
    for old in (left, spooled):
        os.utime(old, (0, 0))
    tasks.recover()
    assert list(settings.FILE_UPLOAD_TEMP_DIR.iterdir()) == [arriving]
