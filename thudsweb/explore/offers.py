"""Every item's offers from a run's baskets: those of one window, or all of them. The run's filters apply."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby

import numpy as np

from miner.analysis.offers import find_offers
from miner.data.catalog import Catalog, fold
from miner.mining.constraints import excluded_items
from miner.results.offers import DEFAULT_OFFERS, Offer
from thudsweb.explore import stored
from thudsweb.explore.stored import StoredWindow
from thudsweb.runs.execution import compiler
from thudsweb.runs.models import Run


@dataclass(frozen=True)
class OfferTable:
    """`items` are those that sold and that the run does not leave out, bestsellers first, with their baskets."""

    baskets: int
    is_whole: bool  # the measure has no decimals
    catalog: Catalog
    items: dict[int, int]
    by_item: dict[str, list[Offer]]

    def search(self, text: str) -> list[int]:
        """The items that have every word of the text in their label or name."""
        words, labels, name = fold(text).split(), self.catalog.labels, self.catalog.name
        if not words:
            return list(self.items)
        texts = ((item, f"{labels[item]}\n{name(item)}".casefold()) for item in self.items)
        return [item for item, spelt in texts if all(word in spelt for word in words)]


def offer_table(run: Run, window: int | None = None, k: int = DEFAULT_OFFERS, only: Iterable[str] = ()) -> OfferTable:
    """Without a window: a file's whole log, or a stream's recent baskets. `only` some items' offers are far quicker."""
    if window is not None:
        return _table(StoredWindow.of(run, window), False, k, tuple(only))
    return _table(StoredWindow.of(run, None if run.is_endless else run.first_window), True, k, tuple(only))


@lru_cache(maxsize=16)
def _table(window: StoredWindow, whole: bool, k: int, only: tuple[str, ...]) -> OfferTable:
    compiler.load("excess")
    log = stored.window_range(window.run, window.summary).log if whole else window.log()
    without = window.run.query.without_items
    known = [label for label in only if log.catalog.match(label)]
    offers = find_offers(log.baskets, log.catalog, log.scale, k, known, without) if known or not only else []
    counts = np.bincount(log.baskets.items, minlength=len(log.catalog))
    counts[excluded_items(window.run.query, log.catalog)] = 0
    sold = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
    by_item = {label: list(each) for label, each in groupby(offers, lambda offer: offer.item)}
    items = dict(zip(sold.tolist(), counts[sold].tolist(), strict=True))
    return OfferTable(log.baskets.size, not log.scale, log.catalog, items, by_item)
