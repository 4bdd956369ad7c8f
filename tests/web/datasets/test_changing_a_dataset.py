"""Remapping, appending, discarding and deleting, and what they mean for runs."""

import pytest
from django.db.models import F

from miner.query import Query
from tests.exports import APRIL, MARCH, PRIVATE
from thudsweb.datasets import tasks
from thudsweb.datasets.models import Dataset, LedgerVersion
from thudsweb.runs import services as runs
from thudsweb.runs.models import Run


@pytest.fixture
def march(api):
    return api.upload({"march.csv": MARCH})


def sweep_later():
    LedgerVersion.objects.update(replaced=F("replaced") - 2 * tasks.KEEP_REPLACED)
    tasks.recover()


@pytest.mark.parametrize("discarded", [False, True])
def test_appending_counts_an_overlap_once(api, march, discarded):
    if discarded:
        api.delete(march, "/files")
    both = api.upload({"april.csv": APRIL}, to=march)
    assert [both[name] for name in ("status", "lines", "baskets", "total")] == ["ready", 8, 4, 37]
    assert sum(entry["lines"] for entry in both["reconciliation"]["entries"] if entry["kind"] == "left out") == 2
    assert len(both["files"]) == (0 if discarded else 2)


def test_a_run_mines_the_baskets_it_was_started_on(api, march, user):
    run = runs.start(user, Dataset.objects.get(), Query(k=1))
    runs.pause(run)
    assert api.remap(api.upload({"april.csv": APRIL}, to=march), price="")["total"] == 11
    sweep_later()
    runs.resume(Run.objects.get())
    api.work_off()
    (window,) = api.client.get(f"/api/runs/{run.pk}/windows").json()["windows"]
    assert (window["baskets"], window["itemsets"][0]["items"], window["itemsets"][0]["utility"]) == (3, ["Jam"], 20)
    assert "before a change" in api.client.get(march["url"]).text


def test_an_old_version_goes_when_no_run_uses_it(api, march, user):
    dataset = Dataset.objects.get()
    run = runs.start(user, dataset, Query())
    runs.pause(run)
    api.remap(march, price="")
    sweep_later()
    assert dataset.current.folder.exists()
    runs.delete(run)
    sweep_later()
    assert not dataset.current.folder.exists()
    assert Dataset.objects.get().ledger().size == 3


def test_a_change_that_fails_leaves_the_dataset_as_it_was(api, march, on_disk):
    before = on_disk()
    for after in (api.remap(march, item="Article"), api.upload({"april.csv": APRIL}, to=march, item="Article")):
        assert "Article" in after["error"]
        assert after | {"error": None} == march
    assert on_disk() == before


def test_a_change_can_be_given_up(api, march, on_disk):
    before = on_disk()
    api.send({"april.csv": APRIL}, to=march)
    assert api.post(march, "import").status_code == api.delete(march, "/files").status_code == 409
    assert api.settled(api.delete(march, "/import")) == march
    assert on_disk() == before


def test_discarding_the_upload_keeps_the_baskets(api, march, on_disk):
    api.client.post(f"{march['url']}/discard")
    assert not any(PRIVATE in content for content in on_disk().values())
    assert Dataset.objects.get().ledger().size == 3
    assert api.post(march, "import").status_code == api.post(march, "preview").status_code == 409
    assert api.client.get(f"{march['url']}/mapping").url == march["url"]


def test_deleting_removes_the_files_and_the_runs(api, march, user, on_disk):
    runs.start(user, Dataset.objects.get(), Query())
    assert api.delete(march).status_code == 204
    api.work_off()
    assert (on_disk(), Run.objects.count(), LedgerVersion.objects.count()) == ({}, 0, 0)


def test_the_page_takes_no_more_queries_for_more_runs(api, march, user, django_assert_max_num_queries):
    for k in range(1, 13):
        runs.start(user, Dataset.objects.get(), Query(k=k))
    with django_assert_max_num_queries(6):
        assert "Top 12" in api.client.get(march["url"]).text
