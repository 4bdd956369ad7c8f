"""The ledgers that this process has open. They are mapped files, which keep their room on the disk until let go."""

import gc
import threading
import time
from functools import cache, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

import orjson

from miner.query import Query

if TYPE_CHECKING:
    from miner.data.ledger import BasketLog, Ledger

WATCH_SECONDS = 2

_opened: set[Path] = set()


@lru_cache(maxsize=8)
def load(folder: Path) -> "Ledger":
    from miner.data.ledger import Ledger

    _opened.add(folder)
    _start_watching()
    return Ledger.load(folder)


def select(folder: Path, query: Query) -> "BasketLog":
    """The baskets that a query mines. Filtering is slow on large data, so queries that select alike share them."""
    selection = {name: getattr(query, name) for name in ("measure", "where", "roll_up", "without_orders")}
    if query.roll_up:
        selection["without_items"] = query.without_items
    return _select(folder, orjson.dumps(selection))


@lru_cache(maxsize=4)
def _select(folder: Path, selection: bytes) -> "BasketLog":
    return load(folder).select(Query.from_dict(orjson.loads(selection)))


def release(folder: Path) -> None:
    """Let go of any ledger in this folder."""
    if any(each.is_relative_to(folder) for each in _opened.copy()):
        _select.cache_clear()
        load.cache_clear()


@cache
def _start_watching() -> None:
    threading.Thread(target=_watch, name="ledgers", daemon=True).start()


def _watch() -> None:
    """Any process may delete a ledger, and tells no other. Its index goes even where its mapped files cannot."""
    while True:
        time.sleep(WATCH_SECONDS)
        if deleted := {folder for folder in _opened.copy() if not (folder / "ledger.json").exists()}:
            release(min(deleted))
            _opened.difference_update(deleted)
            # A finished run's state is a cycle, which an idle process might never collect.
            gc.collect()
