"""What is confirmed, on baskets whose truth is known."""

import math
from dataclasses import replace

import numpy as np
import pytest

import miner
from benchmarks import comparison_trials as trials
from benchmarks.comparison_trials import WEEK
from miner.analysis.comparison.counting import log_tails
from miner.analysis.comparison.two_sides import confirmed_changes
from miner.data.ledger import BasketLog
from miner.data.spans import DAY
from miner.output.movers import tables
from miner.output.movers.chart import movers_chart
from miner.query import Query
from miner.simulate import Event, Shop
from tests.shuffling import as_dicts


def plain_shop(size, seed, **settings):
    return as_dicts(Shop("steady", items=100, seed=seed, **settings).baskets(0, size))


def compared(a, b, **settings):
    return miner.compare(a + b, f"1..{len(a)}", f"{len(a) + 1}..{len(a) + len(b)}", **settings)


def confirmed(answer):
    return [row.items for row in answer.rows if row.confirmed]


def added(baskets, lines, count, seed=0):
    chosen = set(np.random.default_rng(seed).choice(len(baskets), count, replace=False).tolist())
    return [basket | lines if place in chosen else basket for place, basket in enumerate(baskets)]


def test_the_tail_bounds_the_exact_chance_of_a_random_split():
    for size, side, holders in [(40, 20, 12), (60, 6, 25), (200, 150, 9)]:
        hits = np.arange(min(side, holders) + 1)
        exact = np.array([math.comb(holders, n) * math.comb(size - holders, side - n) for n in hits.tolist()], float)
        exact /= math.comb(size, side)
        mean = holders * side / size
        bounds = log_tails(hits[None], np.array([holders]), np.full((1, len(hits)), mean))[0]
        tails = np.where(hits > mean, exact[::-1].cumsum()[::-1], exact.cumsum())
        assert (np.exp(bounds) >= tails * (1 - 1e-9)).all()
        assert bounds.min() < math.log(0.05)


@pytest.mark.parametrize("stores", [2, 30])
def test_random_labels_are_rarely_confirmed(stores):
    ledger = Shop("seasonal", items=100).ledger(5_000)
    assert sum(trials.confirms_by_chance(ledger, stores, seed) for seed in range(60)) <= 3


@pytest.mark.parametrize("seed", range(8))
def test_a_pair_that_goes_from_40_to_130_is_found_as_that_pair(seed):
    pair, answer = trials.planted_pair(Shop("t10i4").ledger(6_000).select(Query()), seed)
    assert confirmed(answer) == [pair]
    row = answer.rows[0]
    assert (row.a.baskets, row.b.baskets) == (40, 130)
    assert row.cause in ("together", "both")


def test_a_dear_bestseller_does_not_ride_along():
    a, b = (added(plain_shop(2_500, seed), {"gold": 90_000}, 1_700, seed + 5) for seed in (1, 1))
    pair = {"p": 100, "q": 100}
    answer = compared(added(a, pair, 40), added(b, pair, 200))
    assert confirmed(answer) == [("p", "q")]


def test_items_that_simply_sold_more_are_told_from_items_bought_together():
    usual = plain_shop(6_000, 2)
    a = added(added(usual, {"p": 900}, 600, 1), {"q": 900}, 600, 2)
    b = added(added(usual, {"p": 900}, 1_500, 3), {"q": 900}, 1_500, 4)
    row = compared(a, b).rows[0]
    assert (row.items, row.confirmed, row.cause, row.drivers) == (("p", "q"), True, "items", ("p", "q"))

    b = added(added(added(usual, {"p": 900}, 350, 5), {"q": 900}, 350, 6), {"p": 900, "q": 900}, 280, 7)
    answer = compared(a, b)
    assert (confirmed(answer), answer.rows[0].cause, answer.items) == ([("p", "q")], "together", [])


def test_one_item_that_moved_makes_one_row():
    usual = plain_shop(6_000, 3)
    answer = compared(usual, added(usual, {"p": 900}, 900))
    [row] = [row for row in answer.rows if "p" in row.items]
    assert (row.confirmed, row.new, [each.items for each in answer.items]) == (True, ("p",), [("p",)])


@pytest.mark.parametrize("sign", [1, -1])
def test_one_bulk_order_makes_no_mover(sign):
    usual = plain_shop(3_000, 4)
    bulk = {str(item): sign * 5_000_000 for item in range(40, 70)}
    answer = compared(usual, [*usual, bulk])
    assert not confirmed(answer) and not answer.items
    assert max((abs(row.change) for row in answer.rows), default=0) < 20_000


def test_more_or_larger_baskets_are_no_change():
    rng = np.random.default_rng(0)
    weights = 1 / np.arange(10, 210)

    def drawn(count, size):
        sizes = 1 + rng.poisson(size, count)
        return [rng.choice(200, each, False, weights / weights.sum()).astype(str).tolist() for each in sizes]

    answer = compared(drawn(2_000, 5), drawn(5_000, 8) + drawn(30, 120))
    assert not confirmed(answer) and not answer.items


def windows(shop, count):
    return [BasketLog(batch.baskets, shop.catalog, shop.scale) for batch in shop.batches(WEEK, count)]


@pytest.mark.parametrize("kind", ["promotion", "stock-out"])
@pytest.mark.parametrize("bundle", [0, 2, 7, 11])
def test_an_event_is_the_one_change_in_the_first_full_window(kind, bundle):
    shop = Shop("steady", seed=bundle, events=[Event(kind, bundle, WEEK, 3 * WEEK)])
    before, first, second = windows(shop, 3)
    labels = [shop.catalog.labels[item] for item in shop.bundles[bundle].items]
    [change] = confirmed_changes(before, first, Query())
    assert (set(change.items), change.rose) == (set(labels), kind == "promotion")
    assert change.gone == (() if kind == "promotion" else (labels[0],))
    assert confirmed_changes(first, second, Query()) == []


def test_a_steady_shop_has_a_change_in_fewer_than_one_window_in_50():
    weeks = windows(Shop("steady", items=100), 102)
    assert sum(bool(confirmed_changes(*weeks[week : week + 2], Query())) for week in range(101)) <= 2


@pytest.mark.parametrize("controls", [False, True])
def test_the_planted_uplift_is_in_its_range_about_nine_times_in_ten(controls):
    outcomes = [trials.planted_promotion(seed, controls) for seed in range(50)]
    uplifts = [(truth, answer.overall.uplift) for truth, answer in outcomes]
    assert 41 <= sum(uplift.low <= truth <= uplift.high for truth, uplift in uplifts) <= 49
    assert all(uplift.high - uplift.low < truth for truth, uplift in uplifts)
    assert all(answer.rows[0].items == answer.overall.items for _, answer in outcomes)


def lamp_promotion(before, during):
    times = np.repeat([0, DAY], [len(before), len(during)])
    ledger = replace(miner.mine(before + during).ledger, times=times)
    return miner.compare(ledger, "1970-01-01", "1970-01-02", promoted="lamp")


def test_a_promotion_shows_in_baskets_when_a_bulk_order_hides_it_in_money():
    before = added(added(plain_shop(2_000, 1), {"lamp": 10}, 100), {"lamp": 9_000}, 1)
    during = added(plain_shop(2_000, 2), {"lamp": 10}, 300)
    answer = lamp_promotion(before, during)
    assert not answer.overall.confirmed
    assert answer.extra_baskets.value == 300 - sum("lamp" in basket for basket in before)
    assert "Baskets clearly rose, by about" in tables.headline(answer)


def test_extra_baskets_are_clear_about_one_time_in_ten_on_shuffled_baskets():
    baskets, rng, clear = added(plain_shop(1_000, 1), {"lamp": 10}, 200), np.random.default_rng(0), 0
    for _ in range(60):
        rng.shuffle(baskets)
        clear += lamp_promotion(baskets[:500], baskets[500:]).extra_baskets.is_clear
    assert 1 <= clear <= 12


def test_what_else_moved_leaves_out_what_moved_in_the_other_stores_too():
    events = [Event("promotion", 3, WEEK, 2 * WEEK), Event("stock-out", 0, WEEK, 2 * WEEK)]
    ledger = trials.labelled(Shop("steady", events=events).ledger(2 * WEEK), np.arange(2 * WEEK) % 2)
    alone = miner.compare(ledger, b=trials.days(7, 14), promoted="parmesan")
    assert alone.overall.confirmed
    assert {(row.items, row.rose) for row in alone.others} == {
        (("Basil pesto", "Spaghetti"), True),
        (("Almond biscotti", "Espresso beans", "Oat milk"), False),
    }
    controlled = miner.compare(ledger, b=[trials.days(7, 14), "store=Store 000"], promoted="parmesan")
    assert not controlled.overall.confirmed and not controlled.others and not controlled.items


def test_a_split_is_drawn_by_where_a_bundle_sells_more():
    baskets = added(plain_shop(200, 1), {"p": 500, "q": 500}, 60) + plain_shop(3_000, 2)
    ledger = miner.mine(baskets + added(plain_shop(200, 3), {"p": 500, "q": 500}, 50)).ledger
    answer = miner.compare(trials.labelled(ledger, np.repeat([0, 1, 2], [200, 3_000, 200])), by="store", k=1)
    assert [each.confirmed for each in answer.rows[0].segments] == [True] * 3
    assert movers_chart(answer)["layout"]["yaxis"]["ticktext"] == ["Store 000: p + q"]


def test_one_store_in_300_is_found_and_named():
    ledger = Shop("steady", items=100, events=[Event("promotion", 5, 0, 300)]).ledger(90_000)
    answer = miner.compare(trials.labelled(replace(ledger, times=None), np.arange(90_000) // 300), by="store")
    assert confirmed(answer) == [("Baby wipes", "Nappies")]
    assert [each.segment for each in answer.rows[0].segments if each.confirmed] == ["Store 000"]
