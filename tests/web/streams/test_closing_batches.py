import random
from datetime import date, datetime

import pytest

from miner.errors import InputError, QueryError
from thudsweb.streams import feed, intake
from thudsweb.streams.models import Receipt


def basket(order, time=None):
    return {"id": order, "time": time, "items": {"tea": 1}}


def orders(batches):
    return [list(batch) for batch in batches]


def test_a_counted_batch_closes_with_its_last_basket_and_wakes_its_runs(pushed, django_capture_on_commit_callbacks):
    stream, woken = pushed(), []
    by_three, _ = stream.attach(batch=3), stream.attach(batch=50)
    reader = feed.Feed(by_three)

    def note(run_ids, **_):
        woken.extend(run_ids)

    feed.batch_closed.connect(note)
    with django_capture_on_commit_callbacks(execute=True):
        stream.push([basket(1), basket(2)])
    assert reader.batch(0) is None and not woken
    with django_capture_on_commit_callbacks(execute=True):
        stream.push([basket(3), basket(4)])
    assert reader.batch(0).baskets.size == 3 and reader.batch(1) is None
    assert woken == [by_three]


def test_the_clock_closes_a_batch_after_the_grace_period_even_if_it_is_empty(pushed, clock):
    clock.set("2025-03-03T12:00:30")
    stream = pushed(grace=10)
    reader = feed.Feed(stream.attach(batch="1m"))
    stream.push(basket("a"))
    clock.set("2025-03-03T12:01:09")
    assert reader.batch(0) is None and reader.wait == 1
    clock.set("2025-03-03T12:02:10")
    first, second = reader.batch(0), reader.batch(1)
    assert (first.baskets.size, first.start, first.end) == (1, datetime(2025, 3, 3, 12), datetime(2025, 3, 3, 12, 1))
    assert second.baskets.size == 0 and reader.batch(2) is None


def test_a_late_basket_is_counted_and_misses_only_the_batches_that_had_closed(pushed, clock, contents):
    clock.set("2025-03-03T12:00:30")
    stream = pushed(grace=10)
    runs = [stream.attach(batch=batch) for batch in ("1m", "1h", 2)]
    clock.set("2025-03-03T12:01:09")
    assert stream.push(basket("in time", "2025-03-03T12:00:59Z"))["late"] == 0
    clock.set("2025-03-03T12:01:10")
    assert stream.push(basket("late", "2025-03-03T12:00:59Z"))["late"] == 1
    runs.append(stream.attach(batch="1m"))
    clock.set("2025-03-03T13:00:10")
    assert [orders(contents(run))[0] for run in runs[:3]] == [["in time"], ["in time", "late"], ["in time", "late"]]
    missed = {each["id"]: each["missed"] for each in stream.state()["runs"]}
    assert ([missed[str(run)] for run in runs], stream.state()["late"]) == ([1, 0, 0, 1], 1)


@pytest.mark.parametrize("seed", range(4))
def test_a_closed_batch_never_changes_and_every_basket_is_in_one_or_counted(pushed, clock, contents, seed):
    rng, stream = random.Random(seed), pushed(grace=4)
    run, seen, sent = stream.attach(batch="5s"), [], 0
    for _ in range(40):
        clock.now += rng.choice([-3, 0.4, 1, 2.7, 9])  # a second server's clock may be behind
        size = rng.randint(1, 4)
        stream.push([basket(sent + each, int(clock.now) + rng.randint(-12, 8)) for each in range(size)])
        sent += size
        seen += contents(run, len(seen))
    clock.now += 60
    seen += contents(run, len(seen))
    assert orders(seen) == orders(contents(run))
    kept, missed = [order for batch in seen for order in batch], stream.state()["runs"][0]["missed"]
    assert 0 < missed == sent - len(kept) and len(set(kept)) == len(kept)


def test_days_begin_at_the_shops_midnight_when_the_clocks_change(pushed, clock, contents):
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
    assert feed.Feed(days).batch(1).start == date(2025, 10, 26)
    assert orders(contents(hours))[3:5] == [["first 02:30"], ["second 02:30"]]


@pytest.mark.parametrize("batch", [10, "10s"])
def test_retention_spares_what_a_run_needs_and_frees_the_rest(pushed, clock, contents, batch):
    stream = pushed(keep=100, grace=0)
    run = stream.attach(batch=batch, window=15)

    def send(first, stop):
        for start in range(first, stop, 10):
            stream.push([basket(order) for order in range(start, start + 10)])
            clock.now += 10

    send(0, 300)
    assert stream.state()["kept"] == 300
    feed.stored(run, 16)
    send(300, 310)
    assert stream.state()["kept"] == Receipt.objects.count() == 160
    assert orders(contents(run, 15))[0] == [str(order) for order in range(150, 160)]
    assert feed.retained(run, 0, 20).first == 15
    assert orders(contents(stream.attach(batch=batch)))[0][0] == "150"

    feed.detach(run)
    for each in stream.state()["runs"]:
        feed.detach(each["id"])
    send(310, 320)
    assert stream.state()["kept"] == 100


def test_a_run_left_far_behind_is_told_so_and_never_given_half_a_batch(pushed, monkeypatch):
    monkeypatch.setattr(intake, "MAX_BACKLOG", 10)
    stream = pushed(keep=100)
    run = stream.attach(batch=50, window=1)
    opened_early = feed.Feed(run)
    stream.push([basket(order) for order in range(20)])
    stream.push([basket(order) for order in range(20, 200)])
    for reader in (opened_early, feed.Feed(run)):
        with pytest.raises(InputError, match="too far behind"):
            reader.batch(0)


def test_an_excluded_order_leaves_its_batch_and_no_other(pushed, contents):
    stream = pushed()
    stream.push([basket(order) for order in "abcdef"])
    run = stream.attach(batch=2, without_orders=["a", "b", "e", "not yet sent"])
    assert orders(contents(run)) == [[], ["c", "d"], ["f"]]


def test_many_batches_are_read_in_a_few_queries(pushed, django_assert_max_num_queries):
    stream = pushed()
    for order in range(60):
        stream.push(basket(order))
    run = stream.attach(batch=1)
    with django_assert_max_num_queries(5):
        assert len(feed.retained(run, 0, 100).batches) == 60


@pytest.mark.parametrize(
    ("query", "field"),
    [({}, "batch"), ({"batch": 9_000_000}, "batch"), ({"batch": 5, "measure": "profit"}, "measure")],
)
def test_a_query_that_the_stream_cannot_answer_is_refused(pushed, query, field):
    with pytest.raises(QueryError) as refusal:
        pushed().attach(**query)
    assert refusal.value.field == field
