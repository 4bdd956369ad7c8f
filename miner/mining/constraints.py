"""A query against the data: its items as numbers, and whether its engine can mine these baskets."""

import math
from collections.abc import Callable
from decimal import Decimal, localcontext

import numpy as np
from numpy.typing import NDArray

from miner.data.amounts import EVERY_DIGIT, Amount, amount
from miner.data.baskets import Baskets
from miner.data.catalog import Catalog
from miner.engines import engine_for
from miner.errors import QueryError
from miner.kernels.spec import SearchSpec
from miner.messages import Message, Option
from miner.query import MAX_ROWS, Query
from miner.results.display import count, labelled, number

_NO_LIMIT = 2**31
_LINES_NAMED = 3
# Losses on more items than this are the nature of the measure, and not a few odd lines.
_MOST_TO_LEAVE_OUT = 10


class Constraints:
    """Follows a catalogue as it grows. `unknown` lists the query's items that it does not have yet."""

    def __init__(self, query: Query, catalog: Catalog) -> None:
        self._query, self._catalog = query, catalog
        self._look_up()

    def spec(self, total: Amount, scale: int) -> SearchSpec:
        """The search in a window worth `total`."""
        if len(self._spec.excluded) != len(self._catalog):
            self._look_up()
        if self._query.k:
            return self._spec
        with localcontext(EVERY_DIGIT):
            floor = math.ceil(self._query.minimum(Decimal(total)).scaleb(scale))
        return self._spec._replace(floor=min(max(floor, 1), 2**62))

    def _look_up(self) -> None:
        query, catalog = self._query, self._catalog
        self.unknown = [label for label in query.with_items + query.without_items if not catalog.match(label)]
        excluded = excluded_items(query, catalog)
        required = sorted({items[0] for label in query.with_items if (items := catalog.match(label))})
        # A required item may be excluded under another spelling.
        self.can_be_met = not excluded[required].any() and set(query.with_items).isdisjoint(self.unknown)
        self._spec = SearchSpec(
            k=query.k or MAX_ROWS + 1,
            floor=1,
            min_items=query.min_items,
            max_items=query.max_items or _NO_LIMIT,
            min_baskets=query.min_baskets,
            closed=query.closed,
            required=np.array(required, np.int32),
            excluded=excluded,
            label_ranks=catalog.ranks(),
        )


def excluded_items(query: Query, catalog: Catalog) -> NDArray[np.bool_]:
    excluded = np.zeros(len(catalog), bool)
    excluded[[item for label in query.without_items for item in catalog.match(label)]] = True
    return excluded


def check_losses(
    query: Query, baskets: Baskets, catalog: Catalog, scale: int, order: Callable[[int], str] | None = None
) -> None:
    """Refuse negative lines that the query does not exclude, unless its engine is exact on them.

    The error's `values["without_items"]` are the labels to exclude, where leaving out a few items would do.
    """
    info = engine_for(query)
    if info.takes_losses or baskets.values.min(initial=0) >= 0:
        return
    lines = np.flatnonzero(baskets.values < 0)
    lines = lines[~excluded_items(query, catalog)[baskets.items[lines]]]
    if not len(lines):
        return

    def described(line: int) -> str:
        item, basket = baskets.items[line], int(baskets.starts.searchsorted(line, "right")) - 1
        text = f"{labelled(catalog.labels[item], catalog.name(item))} at {number(amount(baskets.values[line], scale))}"
        return f"{text} in order {order(basket)}" if order else text

    named = [described(line) for line in lines[:_LINES_NAMED]]
    named += [f"and {len(lines) - _LINES_NAMED:,} more"] * (len(lines) > _LINES_NAMED)
    items = np.unique(baskets.items[lines]).tolist()
    labels = tuple(catalog.labels[item] for item in items) if len(items) <= _MOST_TO_LEAVE_OUT else ()
    text = "{engine} is not exact on negative values, and this data has {count}: {lines}. "
    text += "Leave out {what}, or use the closure engine" if labels else "To count them, use the closure engine"
    values = {"engine": info.title, "count": count(len(lines), "such line"), "lines": "; ".join(named)}
    values["what"] = f"the item{'s' * (len(labels) > 1)} {', '.join(map(repr, labels))}"
    raise QueryError("engine", Message("losses", text, Option("without_items"), **values, without_items=labels))
