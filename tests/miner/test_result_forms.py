import csv
import json
import pickle
import random
from decimal import Decimal

import numpy as np
import pytest

import miner
from miner.data.catalog import Catalog
from miner.data.ledger import Ledger, Measure
from miner.output.csv import csv_lines, safe_cell
from miner.output.report import report
from miner.results.columns import COLUMNS, ResultColumn
from miner.results.display import window_lines
from miner.results.frames import to_frame

LABELS = ["007", 'a","b', "back\\slash", "tab\tand\nline", "<b>x</b>", "=1+1", "crème 🍮", "\x1b[2J"]


def random_windows(seed):
    rng = random.Random(seed)
    baskets = [sorted(rng.sample(range(len(LABELS)), rng.randint(1, 4))) for _ in range(24)]
    items = np.concatenate(baskets).astype(np.int32)
    most = 10 ** rng.choice([1, 3, 8, 16])
    values = np.array([rng.randint(-most * 2 // 3, most) for _ in items])
    catalog = Catalog(LABELS, [f"The {label}" for label in LABELS] if seed % 2 else None)
    measures = {"profit": Measure(values, rng.choice([0, 2, 6, 18]))}
    ledger = Ledger(np.cumsum([0, *map(len, baskets)]), items, catalog, measures)
    return list(miner.mine(ledger, k=6, batch=3, window=2))


@pytest.mark.parametrize("seed", range(40))
def test_json_and_dictionaries_say_exactly_what_the_itemsets_say(seed):
    last = []
    for result in random_windows(seed):
        printed = json.loads(result.to_json(), parse_float=Decimal)
        for row, loose, itemset in zip(printed["itemsets"], result.to_dict()["itemsets"], result.itemsets, strict=True):
            assert (tuple(row["items"]), tuple(row.get("names", row["items"]))) == (itemset.items, itemset.names)
            assert (row["utility"], tuple(row["parts"]), row["baskets"]) == (
                itemset.utility,
                itemset.parts,
                itemset.baskets,
            )
            assert [Decimal(str(each)) for each in (loose["utility"], *loose["parts"])] == [
                itemset.utility,
                *itemset.parts,
            ]
            for ratio in ("share", "lift", "largest_order_share"):
                assert loose[ratio] == pytest.approx(getattr(itemset, ratio))
            was = last.index(itemset.items) + 1 if itemset.items in last else None
            change = "new" if not was else "up" if itemset.rank < was else "down" if itemset.rank > was else "same"
            assert (row["previous_rank"], row["change"]) == (itemset.previous_rank, itemset.change) == (was, change)
        now = [itemset.items for itemset in result.itemsets]
        gone = [(items, rank) for rank, items in enumerate(last, 1) if items not in now]
        assert [(tuple(row["items"]), row["previous_rank"]) for row in printed["gone"]] == gone
        assert result.gone == printed["gone"]
        last = now


@pytest.mark.parametrize(("lift", "printed"), [(2.5e300, 2.5e300), (1e9, 1e9), (0.00004, 0), (np.inf, None)])
def test_an_extreme_lift_is_valid_json(lift, printed):
    result = miner.mine([{"a": 1}])[0]
    result.ranking.statistics["lift"][0] = lift
    assert json.loads(result.to_json())["itemsets"][0]["lift"] == printed


def test_json_follows_a_growing_catalogue():
    stream = miner.StreamMiner(window=1)
    for label in ("a", "a longer label", "é"):
        assert json.loads(stream.update([{label: 1}]).to_json())["itemsets"][0]["items"] == [label]


def test_results_survive_pickling():
    result = random_windows(1)[1]
    assert result.itemsets
    assert pickle.loads(pickle.dumps(result)).itemsets == result.itemsets


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_results_convert_to_a_frame(library):
    results = miner.mine([{"a": -1}, {"a": 1.5, "b": 2}, {"b": 4}], k=2, batch=1, window=1)
    frame = results.to_frame(library)
    assert list(frame["window"]) == [1, 1, 2]
    assert [tuple(items) for items in frame["items"]] == [("a", "b"), ("b",), ("b",)]
    assert list(frame["utility"]) == [3.5, 2, 4]
    assert frame["previous_rank"].mean() == 2
    assert results[0].to_frame(library).shape == (0, frame.shape[1])


def test_a_notebook_shows_labels_as_text():
    page = miner.mine([{"<b>x</b>": 1234.5}])._repr_html_()
    assert "&lt;b&gt;x&lt;/b&gt;" in page
    assert "<b>" not in page
    assert "1,234.5" in page


@pytest.mark.parametrize(
    ("text", "cell"),
    [("=1+1", "'=1+1"), (" @SUM(A1)", "' @SUM(A1)"), ("-2+3", "'-2+3"), ("a;+1", "a;'+1"), ("007 + b", "007 + b")],
)
def test_no_cell_can_run_as_a_formula(text, cell):
    assert safe_cell(text) == cell


def test_csv_has_a_line_for_each_itemset_and_for_each_empty_window():
    results = miner.mine([{"a": -1}, {"=1+1": 1.5, 'b,"c"': 2}], k=1, batch=1, window=1)
    empty, full = csv.DictReader(csv_lines(result.to_dict() for result in results))
    assert ",".join(full) == (
        "window,start,end,rank,items,names,utility,baskets,share,lift,largest_order_share,change,previous_rank,parts,"
        "window_baskets,window_total,threshold,partial,complete,note"
    )
    assert (empty["window"], empty["rank"], empty["window_total"], empty["complete"]) == ("0", "", "-1", "True")
    assert (full["items"], full["utility"], full["parts"]) == ('\'=1+1 + b,"c"', "3.5", "1.5 + 2")


@pytest.mark.parametrize("seed", range(10))
def test_an_outline_holds_the_first_rows(seed):
    for result in random_windows(seed):
        rows = result.to_dict()["itemsets"]
        assert [result.outline(count)["itemsets"] for count in (0, 2, 100)] == [[], rows[:2], rows]


def test_only_equal_answers_share_a_digest():
    def digest(baskets, **settings):
        return miner.mine(baskets, k=2, **settings)[0].digest()

    same = digest([{"a": 2, "b": 1}])
    assert digest([{"b": 1, "a": 2}], engine="thuds") == same
    others = [{"a": 2, "c": 1}], [{"a": 2, "b": 2}], [{"a": 1, "b": 0}, {"a": 1, "b": 1}]
    assert same not in map(digest, others)


@pytest.mark.parametrize("seed", range(10))
def test_a_dictionary_has_one_type_of_amount(seed):
    for result in random_windows(seed):
        window = result.to_dict()
        amounts = [window["total"], window["covered"], window["threshold"], *window["thresholds"].values()]
        amounts += [amount for row in window["itemsets"] for amount in (row["utility"], *row["parts"])]
        assert set(map(type, amounts)) == {Decimal if result.scale else int}


def test_a_statistic_needs_only_its_array_and_its_line_in_the_table(monkeypatch):
    column = ResultColumn("each", "amount", "Utility a basket", "Each", when=lambda query: query.k == 1)
    monkeypatch.setitem(COLUMNS, "each", column)
    baskets = [{"a": -1}, {"a": -1}, {"a": 1.25}, {"a": 2.25}]
    results = miner.mine(baskets, k=1, batch=2, window=1)
    empty, result = results[:]
    stored_before = result.to_dict()
    del stored_before["itemsets"][0]["each"]
    result.ranking.statistics["each"] = result.ranking.utilities // result.ranking.baskets
    windows = [empty.to_dict(), stored_before, result.to_dict()]

    assert json.loads(result.to_json())["itemsets"][0]["each"] == 1.75
    assert [line["each"] for line in csv.DictReader(csv_lines(windows, results.query))] == ["", "", "1.75"]
    assert list(to_frame([empty, result], "pandas")["each"]) == [1.75]
    assert all(word in "".join(window_lines(result)) for word in ("Each", "1.75"))
    assert all(cell in report(windows, results.query, "") for cell in ("<th>Each</th>", "<td>1.75</td>"))
    assert "each" not in miner.mine(baskets, k=2)[0].to_dict()["itemsets"][0]
