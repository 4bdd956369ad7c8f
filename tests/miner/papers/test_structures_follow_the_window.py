"""After every slide, the tree and the lattice are what their definitions say, and so are their pictures."""

import random
from collections import defaultdict

import pytest

from miner.engines.lattice import LatticeEngine
from miner.engines.tree import TreeEngine
from miner.query import Query

WINDOW = 3


def slides(bed, seed):
    """Push random batches, whose labels first appear in no order, and yield the window's batches after each."""
    rng, batches = random.Random(seed), []
    for _ in range(10):
        sizes = [rng.randint(0, 7) for _ in range(rng.choice([0, 2, 5, 40]))]
        batches.append([{label: rng.randint(0, 9) for label in rng.sample("abcdefghij", size)} for size in sizes])
        bed.push(batches[-1])
        yield batches[-WINDOW:]


def intersections(baskets):
    found = set()
    for basket in map(frozenset, baskets):
        found |= {basket, *(basket & other for other in found)}
    return found - {frozenset()}


@pytest.mark.parametrize("seed", range(5))
def test_the_tree_is_the_prefix_tree_of_the_window(bench, seed):
    bed = bench(TreeEngine, Query(window=WINDOW, engine="thuds"), [])
    for batches in slides(bed, seed):
        expected = defaultdict(lambda size=len(batches): [[0] * size for _ in range(3)])  # noqa: B008
        for number, batch in enumerate(batches):
            for basket in batch:
                for path in (sorted(basket)[: size + 1] for size in range(len(basket))):
                    counts, prefixes, mtus = expected["".join(path)]
                    counts[number] += 1
                    prefixes[number] += sum(map(basket.get, path))
                    mtus[number] += min(basket.values())

        structure, names = bed.engine.structure(10_000), []
        for node in structure.nodes:
            names.append("".join(names[parent] for parent in node.parents) + bed.spell(node.items))
        assert names == sorted(expected)
        assert structure.size == len(expected)
        assert [[*node.counts.values(), *node.amounts.values()] for node in structure.nodes] == [
            expected[name] for name in names
        ]

        tree = bed.engine.tree
        for label, entry in zip(bed.catalog.labels, tree.header, strict=True):
            linked, node = [], entry["link"]
            while node:
                linked.append(tree.nodes["estimate"][node])
                node = tree.nodes["link"][node]
            assert sorted(linked) == sorted(sum(expected[name][1]) for name in names if name[-1] == label)
            assert entry["estimate"] == sum(linked)


@pytest.mark.parametrize("seed", range(5))
def test_the_lattice_is_every_intersection_linked_to_its_largest_subsets(bench, seed):
    bed = bench(LatticeEngine, Query(window=WINDOW, engine="lattice"), [])
    for batches in slides(bed, seed):
        itemsets = intersections(basket for batch in batches for basket in batch)
        expected = set()
        for child in itemsets:
            supersets = [each for each in itemsets if each > child]
            parents = [each for each in supersets if not any(other < each for other in supersets)] or [""]
            expected |= {("".join(sorted(parent)), "".join(sorted(child))) for parent in parents}

        graph, links = bed.engine.lattice.graph, []
        names = [bed.spell(graph.items[node["start"] : node["start"] + node["size"]]) for node in graph.nodes]
        for parent in [0, *bed.engine.lattice.live_nodes().nodes]:
            link = graph.nodes["first"][parent]
            while link:
                links.append((names[parent], names[graph.links["node"][link]]))
                link = graph.links["next"][link]
        assert sorted(links) == sorted(expected)

        nodes = bed.engine.structure(10_000).nodes
        drawn = [bed.spell(node.items) for node in nodes]
        for name, node in zip(drawn, nodes, strict=True):
            held = [[basket for basket in batch if set(name) <= set(basket)] for batch in batches]
            assert node.counts == {"baskets": [len(batch) for batch in held]}
            assert node.amounts == {"utility": [sum(each[item] for each in batch for item in name) for batch in held]}
            assert ({drawn[n] for n in node.parents} or {""}) == {above for above, below in expected if below == name}
        assert len(nodes) == len(itemsets)


@pytest.mark.parametrize("engine", ["thuds", "hupms", "tku", "lattice"])
def test_a_small_picture_has_the_heaviest_node_and_parents_first(bench, engine):
    bed = bench(LatticeEngine if engine == "lattice" else TreeEngine, Query(window=WINDOW, engine=engine), [])
    for _ in slides(bed, 0):
        whole, part = bed.engine.structure(10_000), bed.engine.structure(12)
        assert (part.size, len(part.nodes)) == (len(whole.nodes), min(whole.size, 12))
        assert all(parent < place for place, node in enumerate(part.nodes) for parent in node.parents)
        weights = [
            [sum(node.amounts.get("utility") or node.counts["baskets"]) for node in each.nodes]
            for each in (whole, part)
        ]
        assert max(weights[0], default=0) == max(weights[1], default=0)
    assert whole.size > 12
