"""Lower bounds on the k-th best utility. Each counts only itemsets that qualify, and each itemset once."""

from math import comb
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from miner.data.baskets import Baskets, Int64s
from miner.engines.bounds import kth
from miner.engines.tree.huds import ROOT, HudsTree
from miner.kernels.basics import Records
from miner.kernels.counting import count_itemsets
from miner.kernels.jit import kernel
from miner.kernels.spec import Itemsets, SearchSpec


class _Paths(NamedTuple):
    """For each node, over the items from the root to it that are not excluded."""

    lengths: Int64s
    required: Int64s
    least: Int64s  # the lowest miu


def max_util(tree: HudsTree, spec: SearchSpec, miu: Int64s) -> int:
    """maxUtil_L (Lemma 4): a path at level L has k subsets, each worth at least the path's MTU or lowest item."""
    paths, usable = _paths(tree, spec, miu)
    usable &= paths.lengths >= _level(spec, int(paths.lengths.max()))
    nodes = tree.nodes[usable]
    return int(np.maximum(nodes["mtu"], nodes["count"] * paths.least[usable]).max(initial=0))


def _level(spec: SearchSpec, depth: int) -> int:
    """The fewest items that have k qualifying subsets: with no constraint, log2(k + 1) rounded up."""
    fixed = len(spec.required)
    for level in range(max(spec.min_items, fixed), depth + 1):
        sizes = range(max(spec.min_items, fixed), min(spec.max_items, level) + 1)
        if sum(comb(level - fixed, size - fixed) for size in sizes) >= spec.k:
            return level
    return depth + 1


def min_top_k(last: Itemsets, baskets: Baskets, kept: int, spec: SearchSpec) -> int:
    """minTopKUtil (Lemma 6): the least that the last window's top k earn in the first `kept` baskets, which stayed."""
    if len(last.utilities) < spec.k or kept <= 0:
        return 0
    counted = count_itemsets(
        last, baskets, np.arange(kept), np.zeros(len(spec.excluded), np.int32), np.empty(kept, np.int64)
    )
    if counted.baskets.min() < spec.min_baskets:
        return 0
    return int(np.add.reduceat(counted.parts, last.starts[:-1]).min())


def node_utility(tree: HudsTree, spec: SearchSpec, miu: Int64s) -> int:
    """TKU's NU, for a tree with no excluded item: each path is an itemset worth at least its prefix utility."""
    paths, usable = _paths(tree, spec, miu)
    usable &= (paths.lengths >= spec.min_items) & (paths.lengths <= spec.max_items)
    return kth(tree.nodes["estimate"][usable], spec.k)


def pair_utility(baskets: Baskets, spec: SearchSpec) -> int:
    """TKU's PE: pair each basket's first item with each of its others, and add up what the pairs earn there."""
    if not spec.min_items <= 2 <= spec.max_items:
        return 0
    firsts = baskets.starts[baskets.owners()]
    left, right = baskets.items[firsts], baskets.items
    usable = (left != right) & ~spec.excluded[left] & ~spec.excluded[right]
    for item in spec.required:
        usable &= (left == item) | (right == item)
    keys = (left.astype(np.int64) << 32 | right)[usable]
    pairs, pair_of_line, counts = np.unique(keys, return_inverse=True, return_counts=True)
    utilities = np.zeros(len(pairs), np.int64)
    np.add.at(utilities, pair_of_line, (baskets.values[firsts] + baskets.values)[usable])
    return kth(utilities[counts >= spec.min_baskets], spec.k)


def _paths(tree: HudsTree, spec: SearchSpec, miu: Int64s) -> tuple[_Paths, NDArray[np.bool_]]:
    """Also which nodes have every required item above them, and enough baskets."""
    paths = _Paths(*np.zeros((3, len(tree.nodes)), np.int64))
    paths.least[ROOT] = np.iinfo(np.int64).max
    required = np.zeros(len(miu), np.bool_)
    required[spec.required] = True
    _follow(tree.nodes, tree.top_down(), miu, required, spec.excluded, paths)
    return paths, (paths.required == len(spec.required)) & (tree.nodes["count"] >= spec.min_baskets)


@kernel
def _follow(
    nodes: Records, order: Int64s, miu: Int64s, required: NDArray[np.bool_], excluded: NDArray[np.bool_], paths: _Paths
) -> None:
    for index in order:
        item, parent = nodes[index].item, nodes[index].parent
        paths.lengths[index] = paths.lengths[parent] + (not excluded[item])
        paths.required[index] = paths.required[parent] + required[item]
        paths.least[index] = paths.least[parent] if excluded[item] else min(paths.least[parent], miu[item])
