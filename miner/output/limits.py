"""A query's limits in words, to stand beside its results."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from miner.data.catalog import Catalog
from miner.engines import ENGINES
from miner.query import STRATEGIES, Query

UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days", "w": "weeks", "mo": "months"}
_MOST_NAMED = 2


def goal(query: Query, measure: str) -> str:
    """Such as "Top 20 bundles by revenue"."""
    if query.k is None:
        return f"Bundles with {measure} of {query.min_utility} or more"
    return f"Top {f'{query.k:,} bundles' if query.k > 1 else 'bundle'} by {score(query, measure)}"


def score(query: Query, measure: str) -> str:
    """What the rows are ranked by."""
    return f"{measure} above chance" if query.rank == "excess" else measure


def length(query: Query, batches: int) -> str:
    """So many of the query's batches, such as "4 weeks"."""
    count, unit = (query.span.count, UNITS[query.span.unit]) if query.span else (int(query.batch or 1), "baskets")
    return f"{count * batches:,} {unit if count * batches > 1 else unit[:-1]}"


def in_force(query: Query, catalog: Catalog | None) -> list[str]:
    """Every limit, with each of its items, values and orders."""
    engine = [_engine(query)] * (query.rank == "utility")
    return [_window(query), _size(query), *_narrowing(query, catalog, ", ".join), *engine]


def on_baskets(query: Query, catalog: Catalog | None) -> list[str]:
    """The limits that a comparison keeps."""
    return list(_narrowing(replace(query, closed=False), catalog, ", ".join))


def summary(query: Query, catalog: Catalog | None = None) -> str:
    """A line that tells a query from others on the same data, in which a long list is named by its latest entry.

    >>> summary(Query(max_items=3, where={"Store": "North"}, without_items=["bag", "fee", "tea"]))
    'Top 20, all baskets · 1 to 3 items · Without tea and 2 more · Store: North'
    """
    goal = f"Top {query.k:,}" if query.k else f"Worth {query.min_utility} or more"
    goal += f" by {query.measure}" if query.measure else ""
    goal += " above chance" * (query.rank == "excess")
    window = query.batch and f"window of {query.window:,} × {query.span or f'{query.batch:,} baskets'}"
    usual = (_size(Query()), _engine(Query()))
    phrases = [f"{goal}, {window or 'all baskets'}", _size(query), *_narrowing(query, catalog, _latest), _engine(query)]
    return " · ".join(phrase for phrase in phrases if phrase not in usual)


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
    return f"Window of {length(query, query.window)}, sliding by {length(query, 1)}"


def _size(query: Query) -> str:
    fewest, most = max(query.min_items, 2 if query.rank == "excess" else 1), query.max_items
    if most is None:
        return f"{fewest} items or more" if fewest > 1 else "Any number of items"
    if fewest == most:
        return f"{most} items" if most > 1 else "Single items"
    return f"{fewest} {'or' if most == fewest + 1 else 'to'} {most} items"


def _narrowing(query: Query, catalog: Catalog | None, listed: Callable[[Sequence[str]], str]) -> list[str]:
    limits = []
    if query.min_baskets > 1:
        limits.append(f"In {query.min_baskets:,} baskets or more")
    if query.closed:
        limits.append("Closed itemsets only")
    if query.roll_up:
        limits.append(f"Rolled up to {query.roll_up}")
    for word, labels in (("With", query.with_items), ("Without", query.without_items)):
        if labels:
            limits.append(f"{word} {listed([name_of(label, None if query.roll_up else catalog) for label in labels])}")
    limits += [f"{column}: {listed(values)}" for column, values in query.where.items()]
    if orders := query.without_orders:
        limits.append(f"Without order{'s' * (len(orders) > 1)} {listed(orders)}")
    return limits


def _engine(query: Query) -> str:
    engine = f"{ENGINES[query.engine].title} engine"
    if off := [strategy for strategy in STRATEGIES if strategy not in query.strategies]:
        engine += f", without {', '.join(off)}"
    return engine if query.estimate == "prefix" else f"{engine}, {query.estimate} estimate"


def _latest(names: Sequence[str]) -> str:
    return ", ".join(names) if len(names) <= _MOST_NAMED else f"{names[-1]} and {len(names) - 1:,} more"
