"""Starting thresholds, as the papers' engines choose and report them."""

import numpy as np
from numpy.typing import NDArray

from miner.data.baskets import Int64s
from miner.kernels.spec import SearchSpec
from miner.results.window import SearchStats


def best(values: Int64s, k: int) -> Int64s:
    """The k largest values, ascending, with zeros where there are too few."""
    return np.sort(np.concatenate([np.zeros(k, np.int64), values]))[-k:]


def kth(values: Int64s, k: int) -> int:
    return int(np.partition(values, -k)[-k]) if len(values) >= k else 0


def qualifying_items(spec: SearchSpec, counts: Int64s) -> NDArray[np.bool_]:
    """Which items qualify on their own."""
    fits = ~spec.excluded & (counts >= spec.min_baskets) & (spec.min_items == 1)
    for item in spec.required:
        fits &= np.arange(len(counts)) == item
    return fits


def choose_start(stats: SearchStats, spec: SearchSpec) -> int:
    """The highest of the bounds in `stats.thresholds`, which is noted there with the name of the winner."""
    bounds = stats.thresholds
    if any(bounds.values()):
        stats.start_from = max(bounds, key=bounds.__getitem__)
    bounds["start"] = max([spec.floor, *bounds.values()])
    return bounds["start"]
