"""The lattice as something to draw."""

import numpy as np

from miner.engines.lattice.lattice import Lattice
from miner.engines.protocol import Structure, StructureNode


def picture(lattice: Lattice, max_nodes: int) -> Structure:
    """The nodes with the highest utility, largest first, each under the smallest of its supersets that are shown."""
    graph, slots = lattice.graph, np.array(lattice.slots)
    nodes, starts, lines = lattice.live_nodes()
    utilities = np.add.reduceat(lattice.totals()[0].values, starts[:-1])
    heaviest = np.argsort(-utilities, kind="stable")[:max_nodes].tolist()
    spans = {row: lines[starts[row] : starts[row + 1]] for row in heaviest}
    shown = sorted(heaviest, key=lambda row: (-len(spans[row]), graph.items[spans[row]].tolist()))

    drawn: list[StructureNode] = []
    itemsets: list[set[int]] = []
    for row in shown:
        items = graph.items[spans[row]].tolist()
        supersets = {place for place, other in enumerate(itemsets) if other.issuperset(items)}
        parents = supersets.difference(*(drawn[place].parents for place in supersets))
        amounts = {"utility": graph.values[np.ix_(slots, spans[row])].sum(axis=1).tolist()}
        counts = {"baskets": graph.counts[slots, nodes[row]].tolist()}
        drawn.append(StructureNode(tuple(items), tuple(sorted(parents)), amounts, counts))
        itemsets.append(set(items))
    return Structure("lattice", lattice.size, drawn)
