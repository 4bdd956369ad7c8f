"""Exact top-k high-utility itemsets over sliding windows: `mine` for files and frames, `StreamMiner` for live data."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from miner.api import Results, mine, offers
    from miner.comparing import compare
    from miner.data.units import RoundingWarning
    from miner.errors import InputError, MinerError, QueryError
    from miner.mining.stream import StreamMiner
    from miner.query import Query
    from miner.results.window import Itemset, WindowResult

__all__ = [
    "InputError",
    "Itemset",
    "MinerError",
    "Query",
    "QueryError",
    "Results",
    "RoundingWarning",
    "StreamMiner",
    "WindowResult",
    "compare",
    "mine",
    "offers",
]

# Each name loads on first use, so that `import miner` and `thuds --help` wait for no numeric library.
_HOMES = {
    "InputError": "errors",
    "Itemset": "results.rows",
    "MinerError": "errors",
    "Query": "query",
    "QueryError": "errors",
    "Results": "api",
    "RoundingWarning": "data.units",
    "StreamMiner": "mining.stream",
    "WindowResult": "results.window",
    "compare": "comparing",
    "mine": "api",
    "offers": "api",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'miner' has no attribute {name!r}")
    return getattr(import_module(f"miner.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
