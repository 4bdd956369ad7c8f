"""Linked runs answer two questions about the same windows, and are steered as one."""

from dataclasses import replace

import pytest

from miner.query import Query
from thudsweb.runs import services
from thudsweb.runs.models import Run
from thudsweb.streams.services import create_demo

QUERY = Query(k=5, batch=100, window=3)


def link(run):
    return services.start(run.owner, run.dataset, replace(run.query, k=2), linked_to=run)


def both(field):
    return list(Run.objects.order_by("created").values_list(field, flat=True))


@pytest.mark.parametrize("steered", [0, 1])
def test_either_run_steers_both(user, dataset, steered):
    primary = services.start(user, dataset, QUERY, pace=2, follow=True)
    run = (primary, link(primary))[steered]
    assert (both("pace"), both("follow")) == ([2, 2], [True, True])
    for act, field, value in [
        (services.pause, "status", "paused"),
        (services.resume, "status", "queued"),
        (lambda run: services.set_pace(run, 0), "pace", 0),
        (lambda run: services.set_follow(run, False), "follow", False),
        (services.cancel, "status", "cancelled"),
    ]:
        act(run)
        assert both(field) == [value, value]
    services.share(run)
    assert run.share_token and both("share_token") == [run.share_token] * 2
    services.unshare(run)
    assert both("share_token") == ["", ""]
    services.delete(run)
    assert not Run.objects.exists()


@pytest.mark.parametrize(("stop", "status"), [(services.pause, "paused"), (services.cancel, "cancelled")])
def test_a_run_linked_late_catches_up_unpaced_and_stops_where_the_other_did(user, work_off, stop, status):
    primary = services.start(user, *create_demo(user))
    work_off(most=1)
    services.set_pace(primary, 3600)
    stop(primary)
    link(primary)
    work_off(most=5)
    assert primary.next_window > 3
    assert (both("next_window"), both("status")) == ([primary.next_window] * 2, [status] * 2)


def test_a_run_linked_late_starts_at_the_first_window_that_is_kept(user, work_off, settings):
    settings.THUDS_KEEP_WINDOWS = 3
    primary = services.start(user, *create_demo(user))
    work_off(most=1)
    services.pause(primary)
    linked = link(primary)
    work_off(most=5)
    linked.refresh_from_db()
    indexes = [list(run.shown().values_list("index", flat=True)) for run in (primary, linked)]
    assert indexes[0] == indexes[1] and indexes[0][0] > 0
