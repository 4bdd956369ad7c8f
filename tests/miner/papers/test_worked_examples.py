"""Both papers' worked examples, with the values on the way to each answer."""

from dataclasses import replace

import numpy as np

from miner.engines.lattice import LatticeEngine
from miner.engines.tree import TreeEngine, thresholds
from miner.mining.replay import Replay
from miner.simulate.examples import EXAMPLES

THUDS, LATTICE = EXAMPLES["thuds"], EXAMPLES["lattice"]


def replay(example, **settings):
    return Replay(example.ledger.select(example.query), replace(example.query, **settings))


def rows(result):
    return ", ".join(f"{''.join(row.items)} {row.utility}" for row in result.itemsets)


def paths(structure):
    """Each tree node by the items that lead to it."""
    names = []
    for node in structure.nodes:
        names.append("".join(names[parent] for parent in node.parents) + THUDS.ledger.catalog.labels[node.items[0]])
    return dict(zip(names, structure.nodes, strict=True))


def test_thuds_finds_the_top_five_of_both_windows():
    first, second = replay(THUDS).results()
    assert rows(first) == "bcde 126, bcd 114, cd 99, bde 96, cde 90"
    assert rows(second) == "bcde 126, bcd 114, bce 104, bde 96, cde 90"
    assert (first.tree_nodes, second.tree_nodes) == (13, 12)


def test_the_threshold_takes_the_papers_path():
    first, second = (result.effort for result in replay(THUDS).results())
    assert first.thresholds == {"max-util": 8, "miu": 4, "last-window": 0, "start": 8, "phase-1": 56, "final": 90}
    assert first.start_from == "max-util"
    assert (second.thresholds["last-window"], second.thresholds["start"], second.start_from) == (78, 78, "last-window")
    assert list(first.phases) == ["update", "phase-1", "phase-2"]


def test_the_tree_holds_counts_prefix_utilities_and_mtus_by_batch(bench, batches_of):
    bed = bench(TreeEngine, THUDS.query, "abcdef")
    for batch in batches_of(THUDS)[:2]:
        bed.push(batch)
    nodes = paths(bed.engine.structure(100))
    assert " ".join(nodes) == "a ab abc abcd abcde ac acd ace acef b bc bcd bcde"
    assert (nodes["a"].counts, nodes["a"].amounts) == ({"baskets": [2, 1]}, {"prefix utility": [9, 3], "MTU": [9, 3]})
    assert nodes["ac"].amounts == {"prefix utility": [8 + 36, 0], "MTU": [9, 0]}
    assert nodes["abc"].amounts == {"prefix utility": [0, 30], "MTU": [0, 3]}
    assert nodes["bcde"].amounts == {"prefix utility": [0, 71], "MTU": [0, 8]}


def test_the_header_table_and_both_lists(bench, batches_of):
    first, second, third = batches_of(THUDS)
    bed = bench(TreeEngine, THUDS.query, "abcdef")
    tree = bed.engine.tree

    def max_util_list(least):
        return [thresholds.max_util(tree, bed.goal(k), np.array(least)) for k in (1, 3, 5)]

    prices = [3, 6, 5, 8, 4, 3]
    bed.push(first)
    bed.push(second)
    assert tree.header["estimate"].tolist() == [12, 39, 113, 141, 173, 59]
    assert max_util_list(prices) == [12, 9, 8]
    bed.engine.search(bed.goal(5))
    assert sorted(bed.engine.miu_list, reverse=True) == [74, 66, 64, 63, 56]

    bed.push(third)
    assert tree.header["count"].tolist() == [2, 3, 3, 2, 3, 2]
    assert max_util_list(prices) == [12, 12, 8]
    # The engine knows no prices. It uses each item's least utility in the window, which here proves more.
    assert max_util_list([3, 12, 10, 24, 4, 6]) == [24, 20, 10]
    assert bed.engine.search(bed.goal(5))[1].thresholds["max-util"] == 10


def test_the_first_miu_list_holds_each_items_least_utility():
    starts = [next(replay(THUDS, k=k).results()).effort.thresholds["miu"] for k in range(1, 6)]
    assert starts == [16, 15, 12, 5, 4]


def test_subset_lattice_finds_the_patterns_of_both_windows():
    first, second = replay(LATTICE).results()
    assert rows(first) == "CD 59, AB 53, ACD 48, C 44, A 39, CDE 39, BC 38"
    assert rows(second) == "C 56, BC 56, AC 49, ACD 48, CD 45, AB 38, ABC 35, AD 32"
    # 22% of the totals is 36.08 and 31.24, and utilities are whole numbers.
    assert [(each.total, each.threshold, each.tree_nodes) for each in (first, second)] == [(164, 37, 9), (142, 32, 11)]


def test_the_lattice_grows_as_in_figure_6(bench, batches_of):
    bed = bench(LatticeEngine, replace(LATTICE.query, window=4), "ABCDE")
    first, second, *_ = batches_of(LATTICE)
    seen = []
    for basket in first + second:
        bed.push([basket])
        nodes = bed.engine.structure(100).nodes
        seen.append({bed.spell(node.items): [bed.spell(nodes[n].items) for n in node.parents] for node in nodes})
    assert seen == [
        {"CDE": []},
        {"CDE": [], "AB": []},
        {"CDE": [], "AB": []},
        {"ABCD": [], "CDE": [], "AB": ["ABCD"], "CD": ["ABCD", "CDE"]},
    ]


def test_qs_records_shift_as_in_figures_7_to_9(bench, batches_of):
    bed = bench(LatticeEngine, LATTICE.query, "ABCDE")
    *full, last = batches_of(LATTICE)

    def records():
        lattice, profits = bed.engine.lattice, [3, 2, 4, 7, 5]
        _, starts, lines = lattice.live_nodes()
        found = {}
        for span in np.split(lines, starts[1:-1]):
            items, quantities = lattice.graph.items[span], np.zeros((3, 5), int)
            quantities[:, items] = lattice.graph.values[list(lattice.slots)][:, span]
            found[bed.spell(items)] = ["".join(map(str, batch)) for batch in quantities // profits]
        return found

    for batch in full:
        bed.push(batch)
    assert records()["AB"] == ["46000", "57000", "00000"]
    assert records()["CD"] == ["00230", "00110", "00310"]
    assert bed.window.item_values.tolist() == [3 * 13, 2 * 18, 4 * 11, 7 * 5, 5 * 2]
    bed.push(last)
    assert records()["AB"] == ["57000", "00000", "13000"]
    assert records()["CD"] == ["00110", "00310", "00210"]
