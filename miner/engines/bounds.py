"""Starting thresholds, as the papers' engines choose and report them."""

import numpy as np
from numpy.typing import NDArray

from miner.data.baskets import Int64s
from miner.kernels.spec import Goal
from miner.results.window import Effort


def best(values: Int64s, k: int) -> Int64s:
    """The k largest values, ascending, with zeros where there are too few."""
    return np.sort(np.concatenate([np.zeros(k, np.int64), values]))[-k:]


def kth(values: Int64s, k: int) -> int:
    return int(np.partition(values, -k)[-k]) if len(values) >= k else 0


def qualifying_items(goal: Goal, counts: Int64s) -> NDArray[np.bool_]:
    """Which items qualify on their own."""
    fits = ~goal.excluded & (counts >= goal.min_baskets) & (goal.min_items == 1)
    for item in goal.required:
        fits &= np.arange(len(counts)) == item
    return fits


def choose_start(effort: Effort, goal: Goal) -> int:
    """The highest of the bounds in `effort.thresholds`, which is noted there with the name of the winner."""
    bounds = effort.thresholds
    if any(bounds.values()):
        effort.start_from = max(bounds, key=bounds.__getitem__)
    bounds["start"] = max([goal.floor, *bounds.values()])
    return bounds["start"]
