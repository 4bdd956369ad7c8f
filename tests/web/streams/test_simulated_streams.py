from datetime import date

import numpy as np
import pytest

from miner.errors import QueryError
from miner.simulate import Event, Shop
from thudsweb.runs import offsets, streaming
from thudsweb.runs.services import start
from thudsweb.streams import services
from thudsweb.streams.models import Chunk, Stream


def post(stream, path, **body):
    return stream.client.post(f"{stream.path}{path}", body, "application/json")


def steer(stream, **body):
    return stream.client.patch(stream.path, body, "application/json").json()


def test_batches_close_at_the_streams_rate_and_are_the_shops_own(simulated, clock, source, closed):
    run = simulated(rate=100, seed=4, items=50).attach(batch=250)
    clock.now += 2
    assert closed(run).batches == [] and source(run).wait(0) == 0.5
    clock.now += 3
    _, second = closed(run).batches
    assert np.array_equal(second.baskets.values, Shop(seed=4, items=50).baskets(250, 500).values)
    assert not Chunk.objects.exists()


def test_spans_follow_the_shops_calendar(simulated, clock, closed):
    run = simulated().attach(batch="1w")
    clock.now += 7
    [week] = closed(run).batches
    assert (week.baskets.size, week.start, week.end) == (7_000, date(2025, 1, 6), date(2025, 1, 13))


def test_an_event_is_marked_and_changes_nothing_that_was_read(simulated, clock, contents, closed):
    stream = simulated(rate=100)
    run = stream.attach(batch=100, window=3)
    clock.now += 5.5
    before = contents(run)
    event = post(stream, "/events", kind="promotion", bundle="match DAY", seconds=2).json()
    assert (event["first"], event["stop"]) == (550, 750)
    assert [(mark["window"], mark["label"]) for mark in stream.state(run=run.pk)["marks"]] == [
        (3, "Promotion: Match day")
    ]
    assert [each["seconds_left"] for each in stream.state()["events"]] == [2]
    clock.now += 3
    assert contents(run)[:5] == before and stream.state()["events"] == []
    expected = Shop(events=[Event("promotion", 9, 550, 750)]).baskets(600, 700)
    assert np.array_equal(closed(run).batches[6].baskets.items, expected.items)
    assert post(stream, "/events", kind="promotion", bundle="Picnic").json()["field"] == "bundle"


def test_a_scenarios_own_events_are_marked(simulated):
    run = simulated(scenario="stock-out").attach(batch="1d", window=2)
    run.next_window = 45
    assert [(mark["window"], mark["label"]) for mark in offsets.marks(run)] == [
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


def test_the_demo_stands_still_until_someone_watches_again(user, clock, source, django_assert_num_queries):
    run = start(user, *services.create_demo(user))
    assert run.query.engine == "thuds"
    for _ in range(100):
        days = source(run).closed() - run.offset.origin
        clock.now += 10
    with django_assert_num_queries(2):
        assert (days, source(run).wait(0)) == (12 + 60, 15)
    streaming.watched(run.dataset_id)
    clock.now += 2
    assert source(run).closed() - run.offset.origin == 74 and Stream.objects.get().head == 74_000


def test_a_late_run_starts_near_the_present(simulated, clock):
    stream = simulated(rate=1_000)
    clock.now += 20
    run = stream.attach(batch=10, window=4)
    assert 20 <= stream.state()["runs"][0]["lag_windows"] <= 41 and offsets.lags([run])[run.pk] <= 410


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
