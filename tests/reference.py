"""The contract by brute force. It imports nothing from the product, and tries every subset of every basket."""

from collections import defaultdict
from fractions import Fraction
from itertools import combinations


def windows(baskets, batch, window):
    """The baskets of each window, the last of which may be partial."""
    batches = [baskets[first : first + batch] for first in range(0, len(baskets), batch)]
    return [
        [basket for each in batches[first : first + window] for basket in each]
        for first in range(max(len(batches) - window + 1, 1))
    ]


def answer(
    baskets,
    k=None,
    min_utility=None,
    min_items=1,
    max_items=None,
    min_baskets=1,
    closed=False,
    with_items=(),
    without_items=(),
):
    """Rows of (items, utility, baskets) for one window of `{label: value}` baskets, in the contract's order."""
    holders = defaultdict(list)
    for basket in baskets:
        for size in range(min_items, min(len(basket), max_items or len(basket)) + 1):
            for items in combinations(sorted(basket), size):
                holders[items].append(basket)

    floor = 0
    if min_utility is not None:
        text = str(min_utility)
        total = sum(Fraction(value) for basket in baskets for value in basket.values())
        floor = Fraction(text[:-1]) * total / 100 if text.endswith("%") else Fraction(text)

    rows = []
    for items, held_by in holders.items():
        utility = sum(basket[item] for basket in held_by for item in items)
        if (
            utility > 0
            and utility >= floor
            and len(held_by) >= min_baskets
            and set(with_items) <= set(items)
            and not set(without_items) & set(items)
            and not (closed and set.intersection(*map(set, held_by)) != set(items))
        ):
            rows.append((items, utility, len(held_by)))
    rows.sort(key=lambda row: (-row[1], len(row[0]), row[0]))
    return rows[:k]
