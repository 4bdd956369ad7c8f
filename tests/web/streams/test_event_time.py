"""Pushed baskets are mined by their own time, whenever they arrive."""

import random

import pytest

from tests import reference
from tests.windows import answers
from thudsweb.runs import services
from thudsweb.runs.execution import slices

HOUR, DAY = 3_600, 86_400


def sale(time, **items):
    return {"time": time, "items": items or {"tea": 1}}


def sizes(windows):
    return [window["baskets"] for window in windows]


def revised(stream, run):
    return [each["window"] for each in stream.client.get(f"/api/runs/{run.pk}/revisions").json()["revisions"]]


def test_a_live_stream_that_goes_quiet_is_closed_by_the_clock(pushed, clock, mined):
    clock.set("2025-03-03T12:00:30")
    stream = pushed(grace=10)
    run = stream.attach(batch="1m", window=1)
    stream.push(sale(None))
    clock.set("2025-03-03T12:01:09")
    assert mined(run) == [] and stream.state()["runs"][0]["next_window_seconds"] == 1
    clock.set("2025-03-03T12:02:10")
    assert [(each["start"], each["baskets"]) for each in mined(run)] == [
        ("2025-03-03T12:00:00", 1),
        ("2025-03-03T12:01:00", 0),
    ]


def test_a_till_five_minutes_late_fills_every_window_the_first_time(pushed, clock, mined):
    stream = pushed()
    run = stream.attach(batch="1m", window=2)
    for _ in range(15):
        stream.push(sale(clock.now - 300))
        clock.now += 20
        windows = mined(run, turns=3)
    assert sizes(windows) == [6, 6, 6] and run.revised_at is None


def test_a_nightly_job_gets_its_day_and_no_empty_ones(pushed, clock, mined):
    clock.set("2025-03-04T02:00:00")
    stream = pushed()
    run = stream.attach(batch="1d", window=1)
    for night in range(1, 4):
        for hours_ago in (17, 12, 7):
            stream.push(sale(clock.now - hours_ago * HOUR))
            assert len(mined(run, turns=3)) == night - 1
        clock.now += 10
        assert sizes(mined(run)) == [3] * night
        clock.now += DAY - 20
        assert len(mined(run)) == night and stream.state()["runs"][0]["next_window_seconds"] is None
        clock.now += 10
    assert mined(run)[0]["start"] == "2025-03-03" and run.revised_at is None


def test_a_late_basket_revises_its_windows_and_the_next_and_no_others(pushed, clock, mined):
    stream, start = pushed(), clock.now - 600
    run = stream.attach(batch="1m", window=2)
    stream.push([sale(start + 60 * minute) for minute in range(11)])
    before = mined(run)
    stream.push(sale(start + 4 * 60, jam=9))
    after = mined(run)
    assert sizes(after) == [2, 2, 2, 3, 3, 2, 2, 2] and revised(stream, run) == [3, 4, 5]
    assert after[:3] + after[6:] == before[:3] + before[6:]
    assert stream.client.get(f"/api/runs/{run.pk}/bundle", {"item": "jam", "window": 4}).json()["utility"] == 9


@pytest.mark.parametrize("seed", range(6))
def test_any_order_of_arrival_ends_in_the_same_windows(pushed, clock, mined, monkeypatch, seed):
    rng, stream, sent = random.Random(seed), pushed(grace=4), []
    if seed % 2:
        monkeypatch.setattr(slices, "MOST_SECONDS", 0)
    query = {"batch": "5s", "window": rng.randint(1, 4), "k": 4}
    run = stream.attach(**query)
    for _ in range(30):
        clock.now += rng.choice([-3, 0.4, 1, 2.7, 9])  # a second server's clock may be behind
        late = rng.choice([3, 3, 12, 90])
        items = [{item: rng.randint(1, 9) for item in rng.sample("abcde", 2)} for _ in range(rng.randint(1, 4))]
        baskets = [sale(int(clock.now) + rng.randint(-late, 8), **each) for each in items]
        stream.push(baskets)
        sent += baskets
        mined(run, turns=rng.randint(0, 3))
    clock.now += 120
    fresh = stream.attach(**query)
    windows = mined(run, turns=250 if seed % 2 else 20)
    assert answers(windows) == answers(mined(fresh, turns=0)) and stream.state()["runs"][0]["missed"] == 0
    first = min(each["time"] for each in sent) // 5
    assert first + len(windows) > max(each["time"] for each in sent) // 5
    for index, window in enumerate(windows):
        inside = [each["items"] for each in sent if 0 <= each["time"] // 5 - first - index < query["window"]]
        rows = [(tuple(row["items"]), row["utility"], row["baskets"]) for row in window["itemsets"]]
        assert rows == reference.answer(inside, k=4)


def test_a_steady_flow_of_late_baskets_does_not_hold_up_new_windows(pushed, clock, mined, monkeypatch):
    stream, start = pushed(grace=0), clock.now
    run = stream.attach(batch="1m", window=1)
    stream.push([sale(start)])
    clock.now += 180
    assert len(mined(run)) == 3
    monkeypatch.setattr(slices, "MOST_SECONDS", 0)
    for _ in range(12):
        clock.now += 60
        stream.push([sale(start), sale(clock.now)])
        mined(run, turns=1)
    assert run.next_window > 5


def test_a_basket_whose_windows_are_gone_is_counted(pushed, clock, mined, settings):
    settings.THUDS_KEEP_WINDOWS = 3
    stream, start = pushed(grace=0), clock.now - 360
    run = stream.attach(batch="1m", window=1)
    stream.push([sale(start + 60 * minute) for minute in range(7)])
    mined(run)
    stream.push([sale(start - 60), sale(start + 60), sale(start + 240)])
    assert sizes(mined(run)) == [1, 2, 1] and stream.state()["runs"][0]["missed"] == 2


def test_a_first_basket_with_a_wrong_year_costs_no_years_of_empty_windows(pushed, clock, mined, settings):
    settings.THUDS_KEEP_WINDOWS = 5
    stream = pushed(grace=0)
    run = stream.attach(batch="1s", window=1)
    stream.push([sale(0), sale(clock.now - 1), sale(clock.now)])
    assert sizes(mined(run)) == [0, 0, 0, 0, 1]


def test_a_paused_run_revises_when_it_resumes_and_a_cancelled_one_stays_as_it_was(pushed, clock, mined):
    stream, start = pushed(grace=0), clock.now - 120
    paused, cancelled = (stream.attach(batch="1m", window=1) for _ in range(2))
    stream.push([sale(start), sale(start + 120)])
    mined(paused)
    services.pause(paused)
    services.cancel(cancelled)
    stream.push(sale(start))
    services.resume(paused)
    assert (sizes(mined(paused)), sizes(mined(cancelled))) == ([2, 0], [1, 0])
    assert stream.client.get(f"/api/runs/{cancelled.pk}/bundle", {"item": "tea", "window": 0}).json()["baskets"] == 1


def test_history_that_is_sent_after_a_run_began_is_no_news(pushed, clock, mined, stored):
    stream = pushed()
    run = stream.attach(batch="1d", window=1)
    for days_ago in range(6, -1, -1):
        stream.push(sale(clock.now - days_ago * DAY))
        mined(run, turns=3)
    assert stored == {"history": [0, 1, 2, 3], "news": [4, 5], "revised": []}
