"""A pull happens once, whatever becomes of workers and messages."""

from datetime import timedelta

import pytest
from django.utils import timezone

from tests import stores
from tests.exports import APRIL, MARCH
from thudsweb import scheduler
from thudsweb.sources import files, pulling
from thudsweb.sources.models import Source

EARLIER = timezone.now() - timedelta(minutes=1)


@pytest.fixture
def april_waits(shop, tmp_path):
    folder = stores.Folder(tmp_path)
    folder.put("march.csv", MARCH)
    shop.create(folder.address, every="1d")
    folder.put("april.csv", APRIL)


def test_a_pull_waits_for_its_time_and_many_messages_make_one(shop, april_waits):
    assert shop.source["next_pull"].endswith("+00:00") and "T00:00:0" in shop.source["next_pull"]
    scheduler.recover()
    shop.work_off()
    assert shop.figures == (3, 31.5)
    for _ in range(3):
        Source.objects.update(due=EARLIER)
        scheduler.recover()
    shop.work_off()
    assert [pull["fetched"] for pull in shop.source["pulls"]] == [1, 1]
    assert shop.figures == (4, 37)


@pytest.mark.parametrize("meanwhile", ["lease ends", "paused", "deleted"])
def test_a_worker_that_has_lost_the_pull_stores_nothing(shop, april_waits, monkeypatch, meanwhile, caplog):
    def fetch_slowly(*arguments, fetch=files.fetch):
        fetched = fetch(*arguments)
        if meanwhile == "lease ends":
            Source.objects.update(leased_until=EARLIER)
            list(Source.lost())
        elif meanwhile == "paused":
            shop.change(paused=True)
        else:
            shop.client.delete(f"/api/datasets/{shop.id}")
        return fetched

    monkeypatch.setattr(files, "fetch", fetch_slowly)
    Source.objects.get().wake()
    shop.work_off()
    assert "ERROR" not in caplog.text
    if meanwhile != "deleted":
        assert shop.figures == (3, 31.5)
        assert Source.objects.get().seen.count() == 1


def test_a_pull_that_keeps_killing_its_worker_is_put_off(shop, april_waits):
    Source.objects.update(attempts=pulling.MOST_ATTEMPTS)
    assert "lack of memory" in shop.pull()["error"]
    shop.pull()
    assert shop.figures == (4, 37)
