"""What to offer someone who has an item in the basket: the items that most surely join it beyond chance."""

from collections.abc import Iterable
from difflib import get_close_matches

import numpy as np

from miner.analysis.affinity import Affinity, Bundles, lines_with
from miner.analysis.association import Beam, Flags
from miner.analysis.suggest import not_products
from miner.data.baskets import Baskets, Int32s
from miner.data.catalog import Catalog, fold
from miner.errors import QueryError
from miner.query import Query
from miner.results.offers import DEFAULT_OFFERS, MAX_OFFERS, Offer, Offers


def find_offers(
    baskets: Baskets,
    catalog: Catalog,
    scale: int,
    k: int = DEFAULT_OFFERS,
    items: Iterable[str] = (),
    without: Iterable[str] = (),
) -> Offers:
    """At most k offers for each of `items`, or for every item, bestsellers first. Confirmed offers lead.

    `without`, and fees such as postage, are never offered, and get offers only if they are among `items`.
    """
    if not isinstance(k, int) or not 1 <= k <= MAX_OFFERS:
        raise QueryError("k", f"must be a whole number from 1 to {MAX_OFFERS}, not {k!r}")
    wanted = list(dict.fromkeys(item for label in items for item in items_called(catalog, label, "for_items")))
    affinity = Affinity(baskets, catalog.ranks(), lines=_baskets_with(baskets, wanted) if wanted else None)
    excluded = [item for label in (*without, *not_products(catalog, Query())) for item in catalog.match(label)]
    allowed, numbers = ~np.isin(affinity.catalog_items, excluded), affinity.numbers[wanted]
    asked = numbers[numbers >= 0] if wanted else np.flatnonzero(allowed)[::-1].astype(np.int32)

    parents, offers, *_ = affinity.additions(Beam(asked[:, None], np.ones(len(asked)), allowed, k, 2, False, True))
    sources = asked[parents]
    if wanted:
        affinity.index_lines(lines_with(baskets, affinity.catalog_items[np.append(sources, offers)]))
    scores, parts = affinity.measure(Bundles.from_rows(np.sort(np.column_stack([sources, offers]))))
    offer_values = np.where(offers < sources, parts[::2], parts[1::2])
    excess = offer_values * (1 - scores.expected / scores.baskets) / 10**scale

    order = np.lexsort((~scores.confirmed, parents))
    order = order[scores.baskets[order] > scores.expected[order]]
    ranks = np.arange(len(order)) - np.searchsorted(parents[order], parents[order]) + 1

    def named(numbers: Int32s) -> tuple[list[str], list[str]]:
        listed = affinity.catalog_items[numbers[order]].tolist()
        return [catalog.labels[item] for item in listed], [catalog.name(item) for item in listed]

    together, alone = scores.baskets[order], affinity.counts[sources[order]]
    rates = (together / alone).round(4), (scores.expected[order] / alone).round(4)
    figures = together, alone, *rates, excess[order].round(max(scale, 2)), scores.confirmed[order]
    return Offers(map(Offer, *named(sources), ranks.tolist(), *named(offers), *(each.tolist() for each in figures)))


def _baskets_with(baskets: Baskets, items: list[int]) -> Flags:
    """By line, whether its basket has one of the items. Offers are chosen by counts, for which no others are needed."""
    has_one = np.zeros(baskets.size, bool)
    has_one[baskets.starts.searchsorted(np.flatnonzero(lines_with(baskets, items)), "right") - 1] = True
    return np.repeat(has_one, np.diff(baskets.starts))


def items_called(catalog: Catalog, label: str, setting: str) -> list[int]:
    if found := catalog.match(label):
        return found
    known = {fold(text): text for text in (*catalog.labels, *(catalog.names or ()))}
    near = [text for folded, text in known.items() if fold(label) in folded][:3]
    near = near or [known[folded] for folded in get_close_matches(fold(label), known)]
    raise QueryError(setting, f"no item is called {label!r}" + f"; try {' or '.join(map(repr, near))}" * bool(near))
