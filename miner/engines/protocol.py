"""What the driver asks of an engine: keep a private index up to date on a slide, and search it."""

from dataclasses import dataclass
from typing import Literal, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from miner.baskets import Baskets, Int32s, Int64s
from miner.budget import Budget
from miner.query import Query
from miner.results import Effort
from miner.window import Window


class Goal(NamedTuple):
    """One window's search in numbers, for kernels: the best `k` itemsets among those that qualify.

    A minimum-utility query is a goal with a high `floor` and a `k` just above the cap on rows.
    """

    k: int
    floor: int  # the least utility that qualifies; at least 1
    min_items: int
    max_items: int
    min_baskets: int
    closed: bool
    required: Int32s  # every itemset holds all of these
    excluded: NDArray[np.bool_]  # by item
    label_ranks: Int32s  # by item; breaks ties


class Found(NamedTuple):
    """Distinct qualifying itemsets with exact utilities, laid out as in `Baskets`, in any order.

    They include the goal's answer, and may include more: the driver ranks and cuts them.
    """

    starts: Int64s
    items: Int32s
    utilities: Int64s


@dataclass(frozen=True)
class StructureNode:
    """`parents` index the earlier nodes of the same picture; a node with none hangs from the root."""

    items: tuple[int, ...]
    parents: tuple[int, ...]
    amounts: dict[str, list[int]]  # whole units: one a batch, oldest first, or one in all
    counts: dict[str, list[int]]


@dataclass(frozen=True)
class Structure:
    """An engine's index as something to draw: all of its `size` nodes, or the heaviest."""

    kind: Literal["tree", "lattice"]
    size: int
    nodes: list[StructureNode]


class Engine(Protocol):
    """After an engine raises OverBudget, the driver replaces it with a new one and slides the window's batches in."""

    def __init__(self, query: Query, window: Window, budget: Budget) -> None: ...

    def slide(self, added: Baskets, evicted: Baskets | None) -> None:
        """Take in a batch, which may be empty. `window` already holds it, and may hold later ones too."""

    def search(self, goal: Goal) -> tuple[Found, Effort]:
        """`Effort.thresholds` has at least "start"; the driver adds "final", and the "update" phase."""

    def structure(self, max_nodes: int) -> Structure | None: ...
