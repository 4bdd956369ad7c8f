"""Leases, recovery and ranges, stepped through one task at a time."""

import json
from datetime import timedelta

import pytest
from django.core.cache import caches
from django.db import connection
from django.utils import timezone

from miner.query import Query
from tests.deployment import until
from tests.windows import answers, library_answers
from thudsweb.leases import LeaseLost
from thudsweb.runs import services, windows
from thudsweb.runs.execution import miner_cache, runner, slices, sources, tasks
from thudsweb.runs.execution.leases import Lease, Mined
from thudsweb.runs.models import Range, Window, Worker
from thudsweb.runs.state import describe
from thudsweb.streams.services import create_demo

SETTINGS = {"k": 5, "batch": 100, "window": 3}


@pytest.fixture
def run(user, dataset):
    return services.start(user, dataset, Query(**SETTINGS))


@pytest.fixture
def short_slices(monkeypatch):
    """One window a slice."""
    monkeypatch.setattr(slices, "MOST_SECONDS", 0)


def shown(run):
    run.refresh_from_db()
    return answers(json.loads(body) for page in windows.pages(run) for body in page)


def claim(run):
    first = run.ranges.earliest("next")
    return Lease(Range.claim(first.pk, first.token))


def let_time_pass():
    past = timezone.now() - timedelta(minutes=1)
    Range.objects.exclude(leased_until=None).update(leased_until=past)
    Range.objects.exclude(due=None).update(due=past)
    tasks.recover()


def test_miner_state_is_kept_between_slices(run, work_off, ledger, short_slices, monkeypatch):
    opened = []
    monkeypatch.setattr(slices, "open_source", lambda run, at: opened.append(at) or sources.open_source(run, at))
    work_off()
    assert opened == [0]
    assert shown(run) == library_answers(ledger, **SETTINGS)


def test_any_worker_can_rebuild_the_state(run, work_off, ledger, short_slices, monkeypatch):
    monkeypatch.setattr(miner_cache, "MOST", 0)
    work_off()
    assert shown(run) == library_answers(ledger, **SETTINGS)


def test_repeated_messages_store_each_window_once(run, work_off, ledger, short_slices):
    for _ in range(5):
        tasks.send(run.ranges.get())
        work_off(most=2)
    work_off()
    assert shown(run) == library_answers(ledger, **SETTINGS)


def test_a_worker_that_fell_silent_is_replaced_and_can_write_no_more(run, work_off, ledger):
    silent = claim(run)
    work_off()
    assert shown(run) == []
    let_time_pass()
    with pytest.raises(LeaseLost):
        silent.store([Mined(Window(run=run, index=0, size=2, summary=b"{}", body=b"{}"), 0, timezone.now(), 1)])
    work_off()
    assert shown(run) == library_answers(ledger, **SETTINGS)


def test_a_window_that_kills_every_worker_fails_its_run(run, work_off):
    for _ in range(runner.MAX_ATTEMPTS):
        assert claim(run)
        let_time_pass()
    work_off()
    run.refresh_from_db()
    assert run.status == "failed"
    assert "died 5 times in a row on window 0" in run.error


def test_a_later_range_shows_only_after_the_earlier_one(run, work_off, ledger):
    Worker.objects.create(name="both", slots=2, seen=timezone.now() + timedelta(hours=1))
    earlier = claim(run)
    tasks.send(earlier.split(10))
    work_off()
    assert (run.windows.count(), shown(run)) == (8, [])
    tasks.send(earlier.range, earlier.range.release(0))
    work_off()
    assert shown(run) == library_answers(ledger, **SETTINGS)
    assert run.status == "done"


def test_a_later_range_leaves_a_busy_worker_to_others(run, work_off):
    tasks.send(claim(run).split(10))
    work_off(most=5)
    assert not run.windows.exists()


def test_runs_take_turns(user, dataset, run, work_off, short_slices):
    second = services.start(user, dataset, Query(**SETTINGS))
    work_off(most=6)
    assert (len(shown(run)), len(shown(second))) == (3, 3)


def test_a_low_disk_holds_the_run_and_says_so(run, work_off, settings, ledger):
    settings.THUDS_MIN_FREE = 1 << 60
    work_off(most=3)
    assert shown(run) == []
    assert "disk is full" in describe(run)["notice"]
    settings.THUDS_MIN_FREE = 1
    work_off()
    assert shown(run) == library_answers(ledger, **SETTINGS)


def test_a_full_database_holds_the_run_and_says_so(user, dataset, work_off, ledger, monkeypatch):
    monkeypatch.setattr("thudsweb.runs.execution.runner.TICK", 60)
    monkeypatch.setattr("thudsweb.runs.execution.conditions._FULL_SECONDS", 600)
    large = SETTINGS | {"k": 500}
    run = services.start(user, dataset, Query(**large))
    with connection.cursor() as cursor:
        cursor.execute("VACUUM")
        cursor.execute("PRAGMA max_page_count = 1")  # that is, the pages that it has now
    work_off(most=1)
    assert shown(run) == []
    assert describe(run)["notice_kind"] == "disk-full"
    caches["shared"].clear()
    connection.close()
    work_off()
    assert shown(run) == library_answers(ledger, **large)


def test_an_endless_run_keeps_its_newest_windows_and_no_worker(work_off, user, settings, short_slices):
    settings.THUDS_KEEP_WINDOWS = 3
    run = services.start(user, *create_demo(user))
    until(lambda: work_off(most=1) or (shown(run) and run.first_window == 2))
    assert [window["window"] for window in shown(run)] == [2, 3, 4]
    assert run.windows.count() == 3
    assert (run.status, run.ranges.get().leased_until) == ("running", None)
