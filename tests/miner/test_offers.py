"""Offers equal their definition, and the track record's ranges hold as often as they say."""

import csv
import json
import random

import pytest

import miner
from miner.cli import main
from miner.simulate import Shop
from tests.excess_reference import Reference, random_shop
from tests.shuffling import as_dicts, shuffled


@pytest.mark.parametrize("seed", range(8))
def test_offers_equal_the_definition(seed):
    baskets, k = random_shop(random.Random(seed), 200, losses=seed % 2), [1, 3, 20][seed % 3]
    brute, offers = Reference(baskets), miner.offers(baskets, k=k)
    expected = [(item, *row) for item in reversed(brute.items) for row in brute.offers(item, k)]
    assert [(row.item, row.offer, row.baskets, row.confirmed) for row in offers] == [
        (item, offer, count, confirmed) for item, offer, count, _, confirmed in expected
    ]
    for row, (item, offer, count, by_chance, _) in zip(offers, expected, strict=True):
        value = sum(value for (_, label), value in brute.lines([item, offer]).items() if label == offer)
        rates = count / brute.counts[item], by_chance / brute.counts[item]
        assert (row.attach_rate, row.expected_rate) == pytest.approx(rates, abs=1e-4)
        assert row.excess == pytest.approx(value * (1 - by_chance / count), abs=0.01)
    for few in (brute.items[:1], brute.items[-1:-4:-2]):
        assert miner.offers(baskets, few, k=k) == [row for item in few for row in offers if row.item == item]


def test_shuffled_baskets_seldom_have_a_confirmed_offer():
    baskets = Shop("steady", items=100).baskets(0, 2_000)
    trials = [miner.offers(as_dicts(shuffled(baskets, seed))) for seed in range(20)]
    assert all(trials)
    assert sum(any(offer.confirmed for offer in offers) for offers in trials) <= 1


def test_an_item_of_a_planted_bundle_is_offered_the_others():
    shop = Shop("steady", seed=2)
    results = miner.mine(shop.ledger(9_500), batch=2_000, window=2)
    for bundle in shop.bundles:
        first, *others = (shop.catalog.labels[item] for item in bundle.items)
        offers = results.offers(first.upper())
        assert {offer.offer for offer in offers[: len(others)]} == set(others)
        assert all(offer.confirmed for offer in offers[: len(others)])
    assert results.offers() == results.offers(window=2) != results.offers(window=-1)


@pytest.fixture
def cafe(tmp_path):
    baskets = [["=Coffee", "Toast", "Postage"], ["Tea", "Scone"], ["Bread", "Jam"], ["=Coffee", "Toast"]] * 30
    lines = [f"{order},{item},2.50\n" for order, basket in enumerate(baskets) for item in basket]
    (path := tmp_path / "cafe.csv").write_text("order,item,price\n" + "".join(lines))
    return str(path)


def test_the_command_prints_each_format_and_never_offers_a_fee(cafe, capfd):
    def printed(*options):
        assert main(["offers", cafe, *options]) == 0
        return capfd.readouterr().out.splitlines()

    (offer,) = map(json.loads, printed("--for", "=coffee", "--format", "jsonl"))
    assert offer == miner.offers(cafe, "=Coffee")[0]._asdict()
    assert (offer["offer"], offer["baskets"], offer["attach_rate"], offer["confirmed"]) == ("Toast", 60, 1, True)
    rows = list(csv.DictReader(printed("--format", "csv", "--without", "Jam")))
    assert {row["item"]: row["offer"] for row in rows} == {
        "'=Coffee": "Toast",
        "Toast": "'=Coffee",
        "Tea": "Scone",
        "Scone": "Tea",
    }
    assert printed("--for", "Tea")[0] == "With Tea, in 30 baskets:"
    assert list(miner.offers(cafe).to_frame()["offer"]) == [offer.offer for offer in miner.offers(cafe)]


def test_an_unknown_item_is_refused_with_the_nearest(cafe, capfd):
    assert main(["offers", cafe, "--for", "Tost"]) == 2
    assert "--for: no item is called 'Tost'; try 'Toast'" in capfd.readouterr().err


def in_baskets(baskets, items):
    return [sum(basket[item] for item in items) for basket in baskets if set(items) <= basket.keys()]


@pytest.mark.parametrize("scenario", ["steady", "seasonal"])
def test_about_four_outcomes_in_five_fall_in_their_range(scenario):
    baskets = as_dicts(Shop(scenario, items=100, seed=5).baskets(0, 40_000))
    results = miner.mine(baskets, rank="excess", batch=1_000, window=2)
    inside = []
    for window in range(6, len(results) - 2, 2):
        record, later = results.track_record(window), baskets[(window + 2) * 1_000 : (window + 4) * 1_000]
        assert max(trial.window for trial in record.trials) == window - 2
        for row, forecast in zip(results[window].itemsets, record.forecasts, strict=True):
            values = in_baskets(later, row.items)
            inside.append(forecast.baskets[0] <= len(values) <= forecast.baskets[1])
            inside.append(forecast.utility[0] <= sum(values) <= forecast.utility[1])
    assert 0.72 < sum(inside) / len(inside) < 0.88


def test_confirmed_rows_hold_and_the_others_mostly_do_not():
    results = miner.mine(Shop("steady", seed=1).ledger(20_500), rank="excess", batch=2_000, window=1)
    trials = results.track_record().trials
    rows, held, confirmed, both = (sum(trial[column] for trial in trials) for column in range(1, 5))
    assert both >= 0.95 * confirmed > 0
    assert held - both < 0.4 * (rows - confirmed)
    assert results.track_record(0) == ([], [])
    assert results.track_record(-1).forecasts == []
