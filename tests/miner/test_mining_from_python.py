import io
import subprocess
import sys
from dataclasses import fields
from decimal import Decimal
from inspect import signature

import pandas as pd
import polars as pl
import pytest

import miner
from miner.readers import ReadOptions
from tests import reference

ORDERS = "order,item,quantity,price\n1,tea,2,1.50\n1,milk,1,0.80\n2,tea,1,1.50\n3,milk,2,0.80\n3,tea,1,1.50\n"
BASKETS = [{"a": 1 + n % 5, "bcd"[n % 3]: 1 + n % 4} for n in range(23)]


def rows(result):
    return [(row.items, row.utility, row.baskets) for row in result.itemsets]


@pytest.mark.parametrize(
    "source", [str, lambda path: [path], lambda path: io.BytesIO(path.read_bytes()), pd.read_csv, pl.read_csv]
)
def test_paths_files_and_frames_give_the_same_answer(tmp_path, source):
    path = tmp_path / "orders.csv"
    path.write_text(ORDERS)
    (result,) = miner.mine(source(path), k=2)
    assert rows(result) == [(("milk", "tea"), Decimal("6.9"), 2), (("tea",), 6, 3)]


def test_reading_options_and_lookups_are_keywords(tmp_path):
    (tmp_path / "lines.csv").write_text("basket,sku,n\n1,x,2\n1,y,1\n2,x,1\n")
    prices = pd.DataFrame({"sku": ["x", "y"], "price": [10, 3]})
    results = miner.mine(tmp_path / "lines.csv", order="basket", item="sku", quantity="n", lookup=prices, k=1)
    assert rows(results[0]) == [(("x",), 30, 2)]
    assert results.reading.mapping.quantity == "n"


def test_plain_baskets_are_cut_into_windows():
    results = miner.mine(iter(BASKETS), k=4, batch=5, window=2, min_items=2)
    expected = [reference.answer(window, k=4, min_items=2) for window in reference.windows(BASKETS, 5, 2)]
    assert [rows(result) for result in results] == expected
    assert [result.partial for result in results] == [False, False, False, True]


def test_any_window_can_be_asked_for_and_equals_that_of_a_loop():
    results = miner.mine(BASKETS, k=3, batch=2, window=3)
    looped = [result.itemsets for result in results]
    assert len(results) == len(looped) == 10
    assert [results[index].itemsets for index in (4, -1, 0)] == [looped[4], looped[-1], looped[0]]
    assert [result.itemsets for result in results[7:1:-2]] == looped[7:1:-2]
    assert [next(results).itemsets, next(results).itemsets] == looped[:2]
    with pytest.raises(IndexError, match="from 0 to 9"):
        results[10]


def test_two_loops_at_once_do_not_disturb_each_other():
    results = miner.mine(BASKETS, k=3, batch=2, window=3)
    assert all(one.itemsets == other.itemsets for one, other in zip(results, results, strict=True))


@pytest.mark.parametrize(
    ("data", "settings", "message"),
    [
        (BASKETS, {"max_item": 3}, "the nearest is max_items"),
        (BASKETS, {"item": "sku"}, "applies only to files"),
        (BASKETS, {"batch": "1w"}, "needs a time column"),
        ([], {}, "nothing to mine"),
        (3, {}, "Give a list of baskets"),
        ("no-such-file.csv", {}, "no-such-file.csv"),
    ],
)
def test_mistakes_are_refused_by_the_call_and_not_by_the_loop(data, settings, message):
    with pytest.raises(miner.MinerError, match=message):
        miner.mine(data, **settings)


def test_importing_the_library_loads_nothing_heavy():
    code = "import miner, sys; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert "miner" in loaded
    assert not {"numba", "plotly", "numpy", "duckdb", "django"} & set(loaded)


def test_keywords_override_a_query():
    query = miner.Query(k=3, min_items=2)
    assert miner.mine([{"a": 1}], query=query).query == query
    assert miner.mine([{"a": 1}], query=query, min_utility=5).query == miner.Query(min_utility=5, min_items=2)
    assert miner.StreamMiner(query=query, k=4).query == miner.Query(k=4, min_items=2)


def test_every_setting_is_a_typed_keyword():
    settings = {each.name for each in (*fields(miner.Query), *fields(ReadOptions))}
    assert set(signature(miner.mine).parameters) == settings | {"data", "query", "suggest", "lookup"}
    assert {"k", "window", "query"} <= set(signature(miner.StreamMiner).parameters)
