"""What the driver asks of an engine: keep a private index up to date on a slide, and search it."""

from dataclasses import dataclass
from typing import Literal, Protocol

from miner.data.baskets import Baskets
from miner.kernels.spec import Itemsets, SearchSpec
from miner.mining.budget import Budget
from miner.mining.window import SlidingWindow
from miner.query import Query
from miner.results.window import SearchStats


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

    def __init__(self, query: Query, window: SlidingWindow, budget: Budget) -> None: ...

    def slide(self, added: Baskets, evicted: Baskets | None) -> None:
        """Take in a batch, which may be empty. `window` already holds it, and may hold later ones too."""

    def search(self, spec: SearchSpec) -> tuple[Itemsets, SearchStats]:
        """`SearchStats.thresholds` has at least "start"; the driver adds "final", and the "update" phase."""

    def structure(self, max_nodes: int) -> Structure | None: ...
