"""The tree as something to draw."""

import numpy as np

from miner.baskets import Int32s
from miner.engines.protocol import Structure, StructureNode
from miner.engines.tree.huds import ROOT, HudsTree


def picture(tree: HudsTree, ranks: Int32s, max_nodes: int) -> Structure:
    """The nodes with the highest estimates and the paths to them, depth first, with siblings in label order."""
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


def _heaviest(tree: HudsTree, most: int) -> set[int]:
    live = np.flatnonzero(tree.nodes["count"])
    shown: set[int] = set()
    for node in live[np.argsort(-tree.nodes["estimate"][live], kind="stable")[:most]].tolist():
        new = [each for each in _path(tree.nodes["parent"], node) if each not in shown]
        shown.update(new[: most - len(shown)])
    return shown


def _path(parents: Int32s, node: int) -> list[int]:
    path = []
    while node != ROOT:
        path.append(node)
        node = int(parents[node])
    return path[::-1]
