"""A query's limits in words, to stand beside its results."""

from collections.abc import Sequence

from miner.data.catalog import Catalog
from miner.engines import ENGINES
from miner.query import STRATEGIES, Query

UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days", "w": "weeks", "mo": "months"}
_MOST_NAMED = 8


def goal(query: Query, measure: str) -> str:
    """Such as "Top 20 bundles by revenue"."""
    if query.k is None:
        return f"Bundles with {measure} of {query.min_utility} or more"
    return f"Top {query.k:,} bundles by {measure}" if query.k > 1 else f"Top bundle by {measure}"


def in_force(query: Query, catalog: Catalog | None) -> list[str]:
    limits = [_window(query), _size(query)]
    if query.min_baskets > 1:
        limits.append(f"In {query.min_baskets:,} baskets or more")
    if query.closed:
        limits.append("Closed itemsets only")
    if query.roll_up:
        limits.append(f"Rolled up to {query.roll_up}")
    for word, labels in (("With", query.with_items), ("Without", query.without_items)):
        if labels:
            limits.append(f"{word} {_listed([name_of(label, None if query.roll_up else catalog) for label in labels])}")
    limits += [f"{column}: {_listed(values)}" for column, values in query.where.items()]
    if orders := query.without_orders:
        limits.append(f"Without order{'s' * (len(orders) > 1)} {_listed(orders)}")

    engine = f"{ENGINES[query.engine].title} engine"
    if off := [strategy for strategy in STRATEGIES if strategy not in query.strategies]:
        engine += f", without {_listed(off)}"
    if query.estimate != "prefix":
        engine += f", {query.estimate} estimate"
    return [*limits, engine]


def to_loosen(query: Query) -> list[str]:
    """What may have emptied an answer, likeliest first."""
    advice = {
        f"Lower the minimum utility from {query.min_utility}.": query.min_utility,
        f"Lower the minimum of {query.min_baskets:,} baskets.": query.min_baskets > 1,
        "Require fewer items: they may never sell together.": query.with_items,
        f"Allow bundles of fewer than {query.min_items} items.": query.min_items > 1,
        "Allow itemsets that are not closed.": query.closed,
        "Filter out fewer lines.": query.where,
        "Exclude fewer items.": query.without_items,
    }
    found = [sentence for sentence, applies in advice.items() if applies]
    return found or ["Only bundles worth more than zero are shown. Widen the window, or rank by another measure."]


def name_of(label: str, catalog: Catalog | None) -> str:
    item = catalog.find(label) if catalog else None
    return label if catalog is None or item is None else catalog.name(item)


def _window(query: Query) -> str:
    if query.batch is None:
        return "All baskets in one window"
    count, unit = (query.span.count, UNITS[query.span.unit]) if query.span else (int(query.batch), "baskets")
    length, step = (f"{n:,} {unit if n > 1 else unit[:-1]}" for n in (count * query.window, count))
    return f"Window of {length}, sliding by {step}"


def _size(query: Query) -> str:
    fewest, most = query.min_items, query.max_items
    if most is None:
        return f"{fewest} items or more" if fewest > 1 else "Any number of items"
    if fewest == most:
        return f"{most} items" if most > 1 else "Single items"
    return f"{fewest} {'or' if most == fewest + 1 else 'to'} {most} items"


def _listed(names: Sequence[str]) -> str:
    more = len(names) - _MOST_NAMED
    return ", ".join(names[:_MOST_NAMED]) + (f" and {more:,} more" if more > 0 else "")
