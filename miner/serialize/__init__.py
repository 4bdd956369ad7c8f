"""A ranking as JSON, written by a kernel: a dictionary for each row would cost more than mining a small window."""

from weakref import WeakKeyDictionary

import orjson

from miner.data.catalog import Catalog
from miner.results.rows import Ranking
from miner.serialize.kernel import NO_TEXTS, WORDS, Texts, write_rows

_quoted: WeakKeyDictionary[Catalog, tuple[Texts, Texts]] = WeakKeyDictionary()


def warm_up() -> None:
    """Compile or load the kernel now, and not at the first result."""
    rankings_json(Ranking.empty(), Ranking.empty(), Catalog(), 0, 1.0)


def rankings_json(ranking: Ranking, last: Ranking, catalog: Catalog, scale: int, total_units: float) -> memoryview:
    """The members "itemsets" and "gone" of a window's object, each after a comma."""
    labels, names = _quoted.get(catalog, (NO_TEXTS, NO_TEXTS))
    if len(labels.starts) <= len(catalog):
        labels, names = _quoted[catalog] = _grown(labels, catalog.labels), _grown(names, catalog.names or [])
    # numba works out the type of a plain tuple several times faster than that of a named one.
    return write_rows(tuple(ranking), tuple(last), tuple(labels), tuple(names), tuple(WORDS), scale, total_units).data


def _grown(known: Texts, texts: list[str]) -> Texts:
    return known.followed_by(list(map(orjson.dumps, texts[len(known.starts) - 1 :])))
