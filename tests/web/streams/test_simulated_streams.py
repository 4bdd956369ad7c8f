from datetime import date

import numpy as np
import pytest

from miner.errors import QueryError
from miner.simulate import Event, Shop
from thudsweb.streams import feed, services
from thudsweb.streams.models import Chunk, Stream


def post(stream, path, **body):
    return stream.client.post(f"{stream.path}{path}", body, "application/json")


def steer(stream, **body):
    return stream.client.patch(stream.path, body, "application/json").json()


def test_batches_close_at_the_streams_rate_and_are_the_shops_own(simulated, clock):
    reader = feed.Feed(simulated(rate=100, seed=4, items=50).attach(batch=250))
    clock.now += 2
    assert reader.batch(0) is None and reader.wait == 0.5
    clock.now += 3
    assert np.array_equal(reader.batch(1).baskets.values, Shop(seed=4, items=50).baskets(250, 500).values)
    assert reader.batch(2) is None and not Chunk.objects.exists()


def test_spans_follow_the_shops_calendar(simulated, clock):
    reader = feed.Feed(simulated().attach(batch="1w"))
    clock.now += 7
    week = reader.batch(0)
    assert (week.baskets.size, week.start, week.end) == (7_000, date(2025, 1, 6), date(2025, 1, 13))


def test_an_event_is_marked_and_changes_nothing_that_was_read(simulated, clock, contents):
    stream = simulated(rate=100)
    run = stream.attach(batch=100, window=3)
    clock.now += 5.5
    before = contents(run)
    event = post(stream, "/events", kind="promotion", bundle="match DAY", seconds=2).json()
    assert (event["first"], event["stop"]) == (550, 750)
    assert [(mark["window"], mark["label"]) for mark in stream.state(run=run)["marks"]] == [(3, "Promotion: Match day")]
    assert [each["seconds_left"] for each in stream.state()["events"]] == [2]
    clock.now += 3
    assert contents(run)[:5] == before and stream.state()["events"] == []
    expected = Shop(events=[Event("promotion", 9, 550, 750)]).baskets(600, 700)
    assert np.array_equal(feed.Feed(run).batch(6).baskets.items, expected.items)
    assert post(stream, "/events", kind="promotion", bundle="Picnic").json()["field"] == "bundle"


def test_a_scenarios_own_events_are_marked(simulated):
    run = simulated(scenario="stock-out").attach(batch="1d", window=2)
    feed.stored(run, 45)
    assert [(mark["window"], mark["label"]) for mark in feed.marks(run)] == [
        (9, "Out of stock: Espresso beans"),
        (39, "Out of stock: Beef burgers"),
    ]


def test_pausing_and_changing_the_rate(simulated, clock):
    stream = simulated(rate=10)
    clock.now += 2
    assert steer(stream, paused=True)["state"] == "paused"
    clock.now += 20
    assert steer(stream, paused=False, rate=100)["baskets"] == 20
    clock.now += 1
    assert stream.state()["baskets"] == 120


def test_the_demo_stands_still_until_someone_watches_again(user, clock, django_assert_num_queries):
    dataset, query = services.create_demo(user)
    assert query.engine == "thuds"
    feed.attach(dataset.pk, dataset, query)
    reader, index = feed.Feed(dataset.pk), 0
    for _ in range(100):
        while reader.batch(index):
            index += 1
        clock.now += 10
    assert (index, reader.wait) == (12 + 60, 15)
    with django_assert_num_queries(1):
        reader.batch(index)
    feed.watched(dataset.pk)
    clock.now += 2
    assert reader.batch(index + 1) and Stream.objects.get().head == 74_000


def test_a_late_run_starts_near_the_present(simulated, clock):
    stream = simulated(rate=1_000)
    clock.now += 20
    run = stream.attach(batch=10, window=4)
    assert 20 <= stream.state()["runs"][0]["lag_windows"] <= 41 and feed.lag(run) <= 410


def test_filters_and_roll_ups_apply_to_each_batch(simulated, clock, contents):
    stream = simulated(rate=30)
    run = stream.attach(batch=1, where={"category": ["fish", "Meat"]}, roll_up="category", measure="profit")
    clock.now += 1
    batches = contents(run)
    assert len(batches) == 30 and {} in batches
    assert {label for batch in batches for basket in batch.values() for label in basket} == {"Fish", "Meat"}


@pytest.mark.parametrize(
    "query", [{"batch": "5m"}, {"batch": "999mo"}, {"with_items": "Caviar"}, {"where": {"category": "Toys"}}]
)
def test_a_query_that_the_shop_cannot_answer_is_refused(simulated, query):
    with pytest.raises(QueryError) as refusal:
        simulated().attach(**{"batch": 10} | query)
    assert refusal.value.field == next(iter(query))
