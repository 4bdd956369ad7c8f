from datetime import date

import pytest
from django.utils import timezone

from miner.errors import QueryError
from thudsweb.runs import services, streaming
from thudsweb.streams.models import Receipt


def basket(order, time=None):
    return {"id": order, "time": time, "items": {"tea": 1}}


def orders(batches):
    return [list(batch) for batch in batches]


def test_a_counted_batch_closes_with_its_last_basket_and_wakes_its_runs(pushed, mined):
    stream = pushed()
    runs = [stream.attach(batch=3, window=1), stream.attach(batch=50)]

    def woken():
        return [run.ranges.get().due <= timezone.now() for run in runs]

    assert mined(runs[0]) == []
    stream.push([basket(1), basket(2)])
    assert woken() == [False, False]
    stream.push([basket(3), basket(4)])
    assert woken() == [True, False]
    assert [window["baskets"] for window in mined(runs[0])] == [3]


def test_days_begin_at_the_shops_midnight_when_the_clocks_change(pushed, clock, contents, closed):
    clock.set("2025-10-25T21:59:00")
    stream = pushed(time_zone="Europe/Paris", grace=0)
    days, hours = stream.attach(batch="1d"), stream.attach(batch="1h")
    for order, utc, local in [
        ("Saturday", "2025-10-25T21:59:30", None),
        ("first 02:30", "2025-10-26T00:30:00", "2025-10-26 02:30"),
        ("second 02:30", "2025-10-26T01:30:00", "2025-10-26 02:30"),
        ("23:30", "2025-10-26T22:30:00", None),
    ]:
        clock.set(utc)
        assert stream.push(basket(order, local))["late"] == 0
    clock.set("2025-10-26T23:00:00")
    assert orders(contents(days)) == [["Saturday"], ["first 02:30", "second 02:30", "23:30"]]
    assert closed(days).batches[1].start == date(2025, 10, 26)
    assert orders(contents(hours))[3:5] == [["first 02:30"], ["second 02:30"]]


@pytest.mark.parametrize("batch", [10, "10s"])
def test_retention_spares_what_a_run_needs_and_frees_the_rest(pushed, clock, contents, closed, mined, batch):
    stream = pushed(keep=100, grace=0)
    run = stream.attach(batch=batch, window=15)

    def send(first, stop):
        for start in range(first, stop, 10):
            stream.push([basket(order) for order in range(start, start + 10)])
            clock.now += 10

    send(0, 300)
    assert stream.state()["kept"] == 300
    assert len(mined(run)) == 16
    send(300, 310)
    assert stream.state()["kept"] == Receipt.objects.count() == 160
    assert closed(run).first == 15
    assert orders(contents(run))[0] == [str(order) for order in range(150, 160)]
    later = stream.attach(batch=batch)
    assert orders(contents(later))[0][0] == "150"

    services.cancel(run)
    services.delete(later)
    send(310, 320)
    assert stream.state()["kept"] == 100


def test_a_run_left_far_behind_is_told_so_and_never_given_half_a_batch(pushed, mined, monkeypatch):
    monkeypatch.setattr(streaming, "MAX_BACKLOG", 10)
    stream = pushed(keep=100)
    run = stream.attach(batch=50, window=1)
    stream.push([basket(order) for order in range(20)])
    assert mined(run) == []
    stream.push([basket(order) for order in range(20, 200)])
    assert mined(run) == [] and "too far behind" in run.error


def test_an_excluded_order_leaves_its_batch_and_no_other(pushed, contents):
    stream = pushed()
    stream.push([basket(order) for order in "abcdef"])
    run = stream.attach(batch=2, without_orders=["a", "b", "e", "not yet sent"])
    assert orders(contents(run)) == [[], ["c", "d"], ["f"]]


def test_many_batches_are_read_in_a_few_queries(pushed, closed, django_assert_max_num_queries):
    stream = pushed()
    for order in range(60):
        stream.push(basket(order))
    run = stream.attach(batch=1)
    with django_assert_max_num_queries(8):
        assert len(closed(run).batches) == 60


@pytest.mark.parametrize(
    ("query", "field"),
    [({}, "batch"), ({"batch": 9_000_000}, "batch"), ({"batch": 5, "measure": "profit"}, "measure")],
)
def test_a_query_that_the_stream_cannot_answer_is_refused(pushed, query, field):
    with pytest.raises(QueryError) as refusal:
        pushed().attach(**query)
    assert refusal.value.field == field
