import random
import sys
import warnings
from collections import Counter
from datetime import date
from decimal import Decimal, localcontext
from enum import Enum
from fractions import Fraction
from types import MappingProxyType

import numpy as np
import pandas as pd
import pytest

import miner
from tests import reference


def rows(result):
    return [(row.items, row.utility, row.baskets) for row in result.itemsets]


def only_utility(*values):
    return miner.StreamMiner(window=1).update([{"a": value} for value in values]).itemsets[0].utility


@pytest.mark.parametrize("seed", range(30))
def test_every_window_is_exact_while_the_decimal_scale_and_the_catalogue_grow(seed):
    rng = random.Random(seed)
    window, k = rng.randint(1, 3), rng.randint(1, 8)
    stream, batches = miner.StreamMiner(k=k, window=window), []
    for step in range(7):
        places = rng.randint(0, min(step, 4))
        labels = "mbzaqcx0k9"[: 4 + step]
        batch = [
            {label: Decimal(rng.randint(-20, 99)).scaleb(-places) for label in rng.sample(labels, rng.randint(0, 4))}
            for _ in range(rng.randint(0, 6))
        ]
        batches.append(batch)
        kind = rng.choice([Decimal, float, np.float64, np.float32, Fraction] if places else [int, np.int16])
        result = stream.update({label: kind(value) for label, value in basket.items()} for basket in batch)
        if step < window - 1:
            assert result is None
        else:
            held = [basket for each in batches[-window:] for basket in each]
            assert (result.window, result.baskets) == (step - window + 1, len(held))
            assert rows(result) == reference.answer(held, k=k)


def test_a_long_basket_in_any_order_is_put_in_order():
    stream = miner.StreamMiner(k=1, window=1, min_baskets=2)
    (best,) = stream.update([dict.fromkeys(range(300), 1), dict.fromkeys(range(299, -1, -1), 2)]).itemsets
    assert (len(best.items), best.utility) == (300, 900)


def test_reading_a_batch_keeps_no_reference_to_it():
    label, value = "".join(["te", "a"]), float("1.5")
    stream, batch = miner.StreamMiner(window=1), [{label: value}] * 1000
    stream.update(batch)
    before = [sys.getrefcount(each) for each in (label, value, batch[0])]
    stream.update(batch)
    assert [sys.getrefcount(each) for each in (label, value, batch[0])] == before


def test_baskets_may_be_mappings_pairs_or_plain_items():
    baskets = [MappingProxyType({"a": 2, "b": 1}), [("a", 1), ("b", 1), ("a", 1)], ["a", "b", "a"], Counter("aab")]
    assert rows(miner.StreamMiner(k=1, window=1).update(baskets)) == [(("a", "b"), 12, 4)]


def test_labels_that_differ_in_case_or_spacing_are_one_item_in_its_commonest_spelling():
    stream = miner.StreamMiner(window=2)
    stream.update([{"earl  grey ": 1, "Earl Grey": 2}, {"Earl Grey": 4}, {"007": 1}, {7: 1}])
    result = stream.update([{"EARL GREY": 8}, {"7": 2}, {np.int64(7): 2}])
    assert rows(result) == [(("Earl Grey",), 15, 3), (("7",), 5, 3), (("007",), 1, 1)]


@pytest.mark.parametrize(
    ("values", "total"),
    [
        ((2**60 + 1, 1), 2**60 + 2),
        ((0.1, 0.2, 0.1 * 3), Decimal("0.6")),
        ((2**55 + 1, 0.5), Decimal(2**55) + Decimal("1.5")),
        ((np.float32(1234.56), 1), Decimal("1235.56")),
        ((Decimal("1e-12"), 0.25, np.uint8(1)), Decimal("1.250000000001")),
        ((123456789012.34,), Decimal("123456789012.34")),
        ((*[1.0] * 50, 0.125), Decimal("50.125")),
    ],
)
def test_values_are_taken_exactly_and_without_a_warning(values, total):
    with warnings.catch_warnings(action="error", category=miner.RoundingWarning):
        assert only_utility(*values) == total


def test_a_narrow_decimal_context_rounds_nothing():
    with localcontext(prec=3):
        assert only_utility(Decimal("1234.56"), Decimal("0.01")) == Decimal("1234.57")


@pytest.mark.parametrize("third", [1 / 3, Fraction(1, 3), np.float32(1 / 3)])
def test_rounding_is_reported(third):
    stream = miner.StreamMiner(window=1)
    with pytest.warns(miner.RoundingWarning, match="6 decimal places"):
        result = stream.update([{"a": third}, {"a": third}, {"a": 1.5}])
    assert (result.itemsets[0].utility, stream.rounded) == (Decimal("2.166666"), 2)


@pytest.mark.parametrize(
    ("batch", "message"),
    [
        ([{"NEW": 0.5}, {"b": float("nan")}], "In basket 1, the value of 'b' is nan, which is not a finite number"),
        ([{"NEW": float("inf")}], "not a finite number"),
        ([{"NEW": Decimal("sNaN")}], "not a finite number"),
        ([{"NEW": "3"}], "is '3', which is not a number"),
        ([{"NEW": None}], "is None, which is not a number"),
        ([{"NEW": [1]}], "not a number"),
        ([{"NEW": Decimal(1) / 3}], "over 18 decimal places"),
        ([{"NEW": 10**400}], "too large"),
        ([{"NEW": 2**61, "b": 2**61}], "too large"),
        ([{"NEW": Decimal("1e-18")}], "too large to add up exactly: at 18 decimal places"),
        ([{"NEW": 0.5}, {}, {None: 1}], "In basket 2, None cannot be an item"),
        ([{"a": 1, "NEW": 1}, {"a": 1}, {"": 1}], "In basket 2, '' cannot be an item"),
        ([{"NEW": Decimal("NaN")}], "not a finite number"),
        ([{"NEW": Decimal("1e200"), "b": Decimal("0.5")}], "too large"),
        ([{"NEW": 1, " ": 1}], "cannot be an item"),
        ([{"NEW": 1, "\ud800": 1}], "cannot be an item"),
        ([["NEW", {"b"}]], "cannot be an item"),
        ([[("NEW", 1), "ab"]], "only items, or only"),
        ([[("NEW", 1, 2)]], "only items, or only"),
        (["NEW"], "Basket 0 is 'NEW'"),
        ({"NEW": 1}, "Give a list of baskets"),
        (None, "Give a list of baskets"),
    ],
)
def test_a_bad_batch_is_refused_and_leaves_the_stream_as_it_was(batch, message):
    stream = miner.StreamMiner(window=2)
    stream.update([{"a": 5}])
    with pytest.raises(miner.InputError, match=message):
        stream.update(batch)
    result = stream.update([{"a": 1, "new": 1}])
    assert (result.window, result.scale) == (0, 0)
    assert rows(result) == [(("a",), 6, 2), (("a", "new"), 2, 1), (("new",), 1, 1)]


def test_an_engine_that_cannot_take_losses_refuses_the_batch():
    stream = miner.StreamMiner(window=1, engine="thuds")
    with pytest.raises(miner.QueryError, match="negative values"):
        stream.update([{"a": 3, "b": -1}])
    assert rows(stream.update([{"a": 3}])) == [(("a",), 3, 1)]


def test_a_partial_batch_is_answered_before_the_window_is_full():
    result = miner.StreamMiner(window=4).update([{"a": 1}], start=date(2024, 1, 1), end=date(2024, 1, 2), partial=True)
    assert (result.partial, result.start, rows(result)) == (True, date(2024, 1, 1), [(("a",), 1, 1)])


@pytest.mark.parametrize("settings", [{"batch": 10}, {"engine": "apriori"}, {"k": 0}, {"top": 3}])
def test_impossible_settings_are_refused_at_once(settings):
    with pytest.raises(miner.QueryError) as refusal:
        miner.StreamMiner(**settings)
    assert refusal.value.field in settings


def test_a_text_enum_is_its_text():
    drink = Enum("Drink", {"TEA": "tea"}, type=str)
    assert rows(miner.StreamMiner(window=1).update([{drink.TEA: 1}, {"tea": 2}])) == [(("tea",), 3, 2)]


@pytest.mark.parametrize(
    ("series", "best"),
    [
        (pd.Series([101, 102]), (("101", "102"), 2, 1)),
        (pd.Series(["tea", "jam"], index=[7, 3]), (("jam", "tea"), 2, 1)),
        (pd.Series({"tea": 3, "jam": 1}), (("jam", "tea"), 4, 1)),
        (pd.Series([3, 1], index=pd.Index([101, 102], name="sku")), (("101", "102"), 4, 1)),
    ],
)
def test_a_series_is_a_list_of_items_unless_its_index_holds_them(series, best):
    assert rows(miner.StreamMiner(k=1, window=1).update([series])) == [best]


@pytest.mark.parametrize("series", [pd.Series({101: 3, 102: 1}), pd.Series([1.5, 2.5])])
def test_a_series_that_could_be_read_either_way_is_refused(series):
    with pytest.raises(miner.InputError, match="either could be the items"):
        miner.StreamMiner(window=1).update([series])
