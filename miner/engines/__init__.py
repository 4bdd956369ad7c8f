"""The engines by name. Listing them is cheap: an engine's code loads when it is first used."""

from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING

from miner.errors import QueryError
from miner.query import STRATEGIES, Query

if TYPE_CHECKING:
    from miner.engines.protocol import Engine


@dataclass(frozen=True)
class EngineInfo:
    title: str
    suits: str
    factory: str
    takes_losses: bool = False
    takes_closed: bool = False

    def load(self) -> "type[Engine]":
        package, name = self.factory.split(":")
        return getattr(import_module(f"{__name__}.{package}"), name)


ENGINES = {
    "closure": EngineInfo(
        "Closure",
        "The fastest, for any data and any question, losses included.",
        "closure:ClosureEngine",
        takes_losses=True,
        takes_closed=True,
    ),
    "thuds": EngineInfo("T-HUDS", "The paper's tree and rising threshold; suits short baskets.", "tree:TreeEngine"),
    "lattice": EngineInfo(
        "Subset-Lattice", "The paper's lattice of basket intersections; suits small windows.", "lattice:LatticeEngine"
    ),
    "hupms": EngineInfo("HUPMS", "A baseline for T-HUDS: prunes by whole-basket value.", "tree:TreeEngine"),
    "shu-grow": EngineInfo("SHU-Grow", "The baseline for Subset-Lattice: tighter estimates.", "tree:TreeEngine"),
    "tku": EngineInfo("TKU", "A baseline for T-HUDS: rebuilds its tree for every window.", "tree:TreeEngine"),
}

_EXCESS = EngineInfo("Excess", "The ranking by value above chance.", "excess:ExcessEngine", takes_losses=True)


def engine_module(kernels: str) -> str:
    return f"{__name__}.{ENGINES.get(kernels, _EXCESS).factory.partition(':')[0]}"


def kernels_for(query: Query) -> tuple[str, ...]:
    """What `warm_up` must be given before the query can be mined: "excess", or an engine and perhaps "chance"."""
    return ("excess",) if query.rank == "excess" else (query.engine,) + ("chance",) * query.chance


def engine_for(query: Query) -> EngineInfo:
    """The query's engine, or a QueryError that says why it cannot give the exact answer and which engine can."""
    info = _EXCESS if query.rank == "excess" else ENGINES.get(query.engine)
    if info is None:
        raise QueryError("engine", f"{query.engine!r} is not one of {', '.join(ENGINES)}")
    if query.closed and not info.takes_closed:
        raise QueryError("engine", f"{info.title} cannot keep to closed itemsets; use the closure engine")
    if query.engine != "thuds" and (set(query.strategies) != set(STRATEGIES) or query.estimate != "prefix"):
        raise QueryError("engine", f"{info.title} has no strategies or estimates to choose; use the thuds engine")
    return info
