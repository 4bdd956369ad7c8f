"""What sets the four tree algorithms apart."""

from typing import NamedTuple

from miner.query import Query


class Method(NamedTuple):
    strategies: tuple[str, ...]
    stores_twu: bool = False  # a node adds up whole baskets, not their prefixes
    trims_dropped: bool = False  # a conditional path loses the least utility of each item dropped from it (DLU, RLE)
    trims_later: bool = False  # a conditional node loses the least utility of each item below it (DLN)
    rebuilds: bool = False  # a new tree for every window, in descending TWU order
    borrows: bool = False  # has no strategy of its own, and takes the threshold that TKU reaches


TKU = Method(("pairs", "node-utility", "miu", "verify"), trims_dropped=True, trims_later=True, rebuilds=True)
_BASELINES = {
    "hupms": Method((), stores_twu=True, borrows=True),
    "shu-grow": Method((), trims_dropped=True, borrows=True),
    "tku": TKU,
}


def method_for(query: Query) -> Method:
    up_growth = query.estimate == "up-growth"
    method = _BASELINES.get(query.engine) or Method(query.strategies, query.estimate == "twu", up_growth, up_growth)
    if query.k:
        return method
    # A minimum utility is its own threshold, so phase I has nothing to raise or borrow.
    return method._replace(strategies=("verify",) if "verify" in method.strategies else (), borrows=False)
