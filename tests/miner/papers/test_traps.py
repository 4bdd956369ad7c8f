"""The smallest cases on which the papers, followed to the letter, lose answers or work."""

import random
from decimal import Decimal

import pytest

from miner import StreamMiner
from miner.errors import QueryError
from tests import reference

ENGINES = ["thuds", "lattice", "hupms", "shu-grow", "tku"]


def last_result(batches, window=1, engine="thuds", **settings):
    stream = StreamMiner(window=window, engine=engine, **settings)
    return [stream.update(batch) for batch in batches][-1]


def rows(result):
    return [("".join(row.items), row.utility) for row in result.itemsets]


def test_an_item_enters_the_miu_list_once():
    result = last_result([[{"a": 10}, {"b": 1}]], k=2)
    assert rows(result) == [("a", 10), ("b", 1)]
    assert result.effort.thresholds["phase-1"] == 1


def test_max_util_and_miu_leave_with_their_batch():
    result = last_result([[{"a": 100}], [{"b": 1}]], k=1)
    assert rows(result) == [("b", 1)]
    assert (result.effort.thresholds["max-util"], result.effort.thresholds["miu"]) == (1, 1)


def test_an_items_miu_rises_when_its_cheapest_line_leaves():
    assert last_result([[{"a": 1}], [{"a": 50}]], k=1).effort.thresholds["miu"] == 50


def test_a_last_window_with_fewer_than_k_itemsets_proves_nothing():
    result = last_result([[{"a": 10}], [{"a": 10}], [{"b": 1}]], window=2, k=2)
    assert rows(result) == [("a", 10), ("b", 1)]
    assert result.effort.thresholds["last-window"] == 0


def test_a_last_window_itemset_that_loses_its_baskets_proves_nothing():
    result = last_result([[{"a": 10}], [{"a": 10}], [{"b": 1}, {"b": 1}]], window=2, k=1, min_baskets=2)
    assert rows(result) == [("b", 2)]


def test_a_quarter_of_a_kilo_is_not_bounded_by_the_price_of_a_kilo():
    result = last_result([[{"a": Decimal("0.25") * 10}]], k=1)
    assert rows(result) == [("a", Decimal("2.5"))]
    assert result.to_dict()["thresholds"]["max-util"] == 2.5


def test_a_candidates_miu_never_lowers_the_threshold():
    # The last window proves 50. The MIU of cd, 60, passes that, and leaves MIU_k at 30.
    batches = [[{"z": 1}], [{"a": 50}, {"b": 60}], [{"a": 1}, {"b": 1}, {"c": 30, "d": 30}]]
    thresholds = last_result(batches, window=2, k=2).effort.thresholds
    assert (thresholds["miu"], thresholds["start"], thresholds["phase-1"]) == (30, 50, 50)


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize(
    "limit", [{"min_baskets": 2}, {"with_items": "y"}, {"without_items": ["a", "b", "c"]}, {"min_items": 4}], ids=str
)
def test_only_qualifying_itemsets_raise_the_threshold(engine, limit):
    baskets = [{"a": 90, "b": 90, "c": 90}, *[{"w": 1, "x": 1, "y": 1, "z": 1}] * 2]
    assert rows(last_result([baskets], engine=engine, k=1, **limit)) == [("wxyz", 8)]


def test_a_size_limit_needs_a_deeper_path_to_prove_k_itemsets():
    result = last_result([[{"a": 9, "b": 9}, {"c": 1}]], k=3, max_items=1)
    assert rows(result) == [("a", 9), ("b", 9), ("c", 1)]


@pytest.mark.parametrize("engine", ENGINES)
def test_a_loss_is_refused(engine):
    with pytest.raises(QueryError, match="use the closure engine"):
        last_result([[{"a": 5, "b": -1}]], engine=engine, k=1)


def test_a_free_items_node_outlives_a_slide():
    result = last_result([[{"c": 1}], [{"a": 0, "b": 5}], [{"c": 1}]], window=2, k=2)
    assert rows(result) == [("b", 5), ("ab", 5)]


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("paid", ["a", "z"])
def test_sixty_free_items_give_the_first_ties_in_order(engine, paid):
    basket = {paid: 7} | {f"m{n:02}": 0 for n in range(60)}
    result = last_result([[basket]], engine=engine, k=70)
    expected = reference.answer([basket], k=70, max_items=3)
    assert [(row.items, row.utility, row.baskets) for row in result.itemsets] == expected


def test_the_lattice_has_intersections_that_no_two_baskets_make():
    baskets = [dict.fromkeys(basket, 10) for basket in ("abcx", "abdx", "acdx", "bcdx")]
    result = last_result([baskets], engine="lattice", min_utility=40)
    assert result.tree_nodes == 4 + 6 + 4 + 1
    assert ("x", 40) in rows(result)


def test_quantities_are_not_single_digits():
    result = last_result([[{"a": 9, "b": 1}, {"a": 9, "b": 1, "c": 1}]], engine="lattice", k=2)
    assert rows(result) == [("ab", 20), ("a", 18)]


def test_a_subset_first_met_under_a_rarer_node_gets_its_exact_value():
    result = last_result([[{"a": 10, "b": 10, "c": 30}, {"a": 1, "b": 1, "d": 1}]], engine="lattice", k=6)
    assert rows(result)[-2:] == [("ab", 22), ("a", 11)]


def test_dense_data_spends_the_node_budget_and_the_run_goes_on():
    rng = random.Random(0)
    dense = [{str(item): 1 for item in rng.sample(range(20), 15)} for _ in range(40)]
    stream = StreamMiner(k=1, window=1, engine="lattice", max_nodes=500)
    spent = stream.update(dense)
    assert not spent.complete
    assert "over 500 nodes" in spent.note
    assert "closure engine" in spent.note
    assert rows(stream.update([{"a": 1}])) == [("a", 1)]


@pytest.mark.parametrize(("max_nodes", "complete"), [(2, False), (3, True)])
def test_the_node_budget_is_exact(max_nodes, complete):
    baskets = [{"a": 1, "b": 1}, {"b": 1, "c": 1}]
    assert last_result([baskets], engine="lattice", k=1, max_nodes=max_nodes).complete == complete
