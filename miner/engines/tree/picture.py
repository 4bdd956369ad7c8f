"""The tree as something to draw."""

import numpy as np

from miner.data.baskets import Int32s
from miner.engines.protocol import Structure, StructureNode
from miner.engines.tree.huds import ROOT, HudsTree

_LEVELS = 4  # in the picture of a large tree


def picture(tree: HudsTree, ranks: Int32s, max_nodes: int) -> Structure:
    """The branches with the most baskets, depth first, with siblings in label order."""
    items, parents = tree.nodes["item"], tree.nodes["parent"]
    shown = sorted(_heaviest(tree, max_nodes), key=lambda node: ranks[items[_path(parents, node)]].tolist())
    places = np.full(len(tree.nodes), -1)
    places[shown] = np.arange(len(shown))

    tallies = np.zeros((3, len(shown), len(tree.layers)), np.int64)
    for batch, layer in enumerate(tree.layers):
        rows = layer.tallies[places[layer.tallies["node"]] >= 0]
        tallies[:, places[rows["node"]], batch] = rows["estimate"], rows["mtu"], rows["count"]
    name = "TWU" if tree.stores_twu else "prefix utility"
    nodes = [
        StructureNode(
            items=(int(items[node]),),
            parents=() if parents[node] == ROOT else (int(places[parents[node]]),),
            amounts={name: estimates, "MTU": mtus},
            counts={"baskets": counts},
        )
        for node, estimates, mtus, counts in zip(shown, *tallies.tolist(), strict=True)
    ]
    return Structure("tree", tree.size, nodes)


def _heaviest(tree: HudsTree, most: int) -> list[int]:
    """Taken a few at a time, deeper ones first: by weight alone, sparse data would give only the root's children."""
    live = np.flatnonzero(tree.nodes["count"])
    waiting = live[np.lexsort((-tree.nodes["estimate"][live], -tree.nodes["count"][live]))]
    if len(waiting) <= most:
        return waiting.tolist()
    turns = np.zeros(len(tree.nodes), np.int64)  # when each node was taken
    turns[ROOT] = turn = 1
    shown: list[int] = []
    parents = tree.nodes["parent"][waiting]
    while len(shown) < most:
        ready = np.flatnonzero((turns[parents] > 0) & (turns[waiting] == 0))
        ready = ready[np.argsort(turns[parents[ready]] != turn, kind="stable")]
        taken = waiting[ready[: min(max(most // _LEVELS, 1), most - len(shown))]]
        turns[taken] = turn = turn + 1
        shown += taken.tolist()
    return shown


def _path(parents: Int32s, node: int) -> list[int]:
    path = []
    while node != ROOT:
        path.append(node)
        node = int(parents[node])
    return path[::-1]
