"""The query options that the mining commands share, and the notice that kernels are being compiled."""

import sys
import threading
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Collection
from typing import Any

from miner.cli.console import flag, say
from miner.engines import ENGINES, engine_for
from miner.query import DEFAULT_K, ESTIMATES, RANKS, STRATEGIES, Query

_SWITCH_SECONDS = 0.0001


def _condition(text: str) -> tuple[str, str]:
    column, equals, value = text.partition("=")
    if not equals:
        raise ArgumentTypeError(f"must be COL=VALUE, such as store=London, not {text!r}")
    return column, value


def _strategies(text: str) -> list[str]:
    return [] if text == "none" else text.replace(",", " ").split()


# Query checks the values, so most arrive as text. Group -> field -> (placeholder, help).
_OPTIONS: dict[str, dict[str, tuple[str | None, str]]] = {
    "question": {
        "k": ("N", f"How many itemsets to find in each window (default {DEFAULT_K})"),
        "min_utility": ("AMOUNT", "In place of -k: every itemset worth this much, such as 500 or 22%%"),
        "rank": ("|".join(RANKS), "utility: what earns most (default); excess: what earns most beyond chance"),
        "chance": (None, "With --rank utility: add the baskets expected by chance, and whether a row is confirmed"),
        "batch": ("SIZE", "Baskets in a batch, or a span: 15m, 1h, 1d, 1w, 1mo (default: everything in one window)"),
        "window": ("N", f"Batches in a window (default {Query.window})"),
        "measure": ("NAME", "What a line is worth: revenue, profit or units (default: the first that the data has)"),
    },
    "constraints": {
        "min_items": ("N", "Fewest items in an itemset"),
        "max_items": ("N", "Most items in an itemset"),
        "min_baskets": ("N", "Fewest baskets of the window that hold it"),
        "closed": (None, "Only itemsets that lose a basket when any item is added"),
        "with_items": ("ITEM", "Only itemsets with this item (repeatable)"),
        "without_items": ("ITEM", "Only itemsets without this item (repeatable)"),
        "where": ("COL=VALUE", "Only lines with this value in a kept column (repeatable)"),
        "roll_up": ("COL", "Mine a kept column, such as the category, in place of the items"),
        "without_orders": ("ORDER", "Leave out this order (repeatable)"),
    },
    "engine": {
        "engine": ("NAME", f"One of {', '.join(ENGINES)} (default {Query.engine})"),
        "threads": ("N", f"Threads for one window's search (default {Query.threads})"),
        "strategies": ("LIST", f"For thuds: some of {','.join(STRATEGIES)}, or none (default: all)"),
        "estimate": ("NAME", f"For thuds: one of {', '.join(ESTIMATES)} (default {Query.estimate})"),
        "max_seconds": ("S", f"Time allowed for one window (default {Query.max_seconds:g})"),
        "max_memory_mb": ("MB", f"Memory allowed for one window (default {Query.max_memory_mb})"),
        "max_nodes": ("N", f"For lattice: nodes allowed (default {Query.max_nodes})"),
    },
}
_FORMS: dict[str, dict[str, Any]] = {
    "closed": {"action": "store_true"},
    "chance": {"action": "store_true"},
    "with_items": {"action": "append"},
    "without_items": {"action": "append"},
    "without_orders": {"action": "append"},
    "where": {"action": "append", "type": _condition, "default": []},
    "strategies": {"type": _strategies},
    "max_seconds": {"type": float},
}


def add_options(parser: ArgumentParser, only: Collection[str] = ()) -> None:
    """An option for each field of `Query`, or for some."""
    for title, options in _OPTIONS.items():
        group = parser.add_argument_group(title)
        for name, (placeholder, described) in options.items():
            if name in only or not only:
                form: dict[str, Any] = _FORMS.get(name, {}) | ({"metavar": placeholder} if placeholder else {})
                group.add_argument(flag(name), dest=name, help=described, **form)


def query_of(args: Namespace) -> Query:
    where: dict[str, list[str]] = {}
    for column, value in args.where:
        where.setdefault(column, []).append(value)
    given = {name: getattr(args, name, None) for options in _OPTIONS.values() for name in options}
    query = Query.from_dict(given | {"where": where})
    engine_for(query)  # before the files are read, which may take a while
    return query


def loader(*kernels: str) -> threading.Thread:
    """A thread that loads compiled kernels, to run beside work that mostly needs no GIL."""

    def load() -> None:
        from miner.mining.compiler import is_compiled
        from miner.mining.driver import exercise

        # This is all Python, and the other thread would wait 5 ms for the GIL after each of its hundreds of calls.
        usual = sys.getswitchinterval()
        sys.setswitchinterval(_SWITCH_SECONDS)
        try:
            for each in filter(is_compiled, kernels):
                exercise(each)
        finally:
            sys.setswitchinterval(usual)

    return threading.Thread(target=load, name="loader")


def prepare(*kernels: str) -> None:
    """Compile or load what `kernels_for` names."""
    from miner.mining.compiler import is_compiled
    from miner.mining.driver import warm_up

    if sys.stderr.isatty() and not all(map(is_compiled, kernels)):
        say("Compiling the search for this machine. This happens once, and takes some seconds.")
    for each in kernels:
        warm_up(each)
