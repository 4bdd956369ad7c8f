"""Which windows differ between two versions of a log, so that only those need mining again."""

from collections.abc import Iterable, Iterator

import numpy as np

from miner.data.baskets import Baskets, Int64s
from miner.data.catalog import Catalog
from miner.mining.schedule import Schedule
from miner.query import Query


def changed_batches(old: Schedule, new: Schedule, query: Query) -> list[int] | None:
    """Of the batches that both have, those that differ. None if no window can be kept, as when they start elsewhere."""
    if _setting(old, query) != _setting(new, query):
        return None
    numbers = {item: number for number, item in enumerate(_items(new.log.catalog))}
    renumbered = np.array([numbers.get(item, len(numbers)) for item in _items(old.log.catalog)], np.int32)
    keeps_numbers = np.array_equal(renumbered, np.arange(len(renumbered)))

    def same(first: int, stop: int) -> bool:
        cuts, new_cuts = old.cuts[first : stop + 1], new.cuts[first : stop + 1]
        if not np.array_equal(np.diff(cuts), np.diff(new_cuts)):
            return False
        was, now = old.log.baskets.slice(cuts[0], cuts[-1]), new.log.baskets.slice(new_cuts[0], new_cuts[-1])
        if not np.array_equal(was.starts, now.starts):
            return False
        if not keeps_numbers:
            was = Baskets.from_lines(was.size, was.owners(), renumbered[was.items], was.values)
        pairs = (was.items, now.items), (was.values, now.values), (_times(old, cuts), _times(new, new_cuts))
        return all(np.array_equal(*pair) for pair in pairs)

    def differing(first: int, stop: int) -> Iterator[int]:
        if same(first, stop):
            return
        if stop - first == 1:
            yield first
        else:
            yield from differing(first, (first + stop) // 2)
            yield from differing((first + stop) // 2, stop)

    last = min(old.batches, new.batches) - 1
    changed = set(differing(0, last + 1))
    if old.batch(last).partial != new.batch(last).partial or old.window != new.window:
        changed.add(last)
    return sorted(changed)


def windows_with(batches: Iterable[int], width: int, among: range) -> Iterator[int]:
    """The windows that hold these ascending batches, and the one after each run of them, which shows its changes."""
    first = among.start
    for batch in batches:
        yield from range(max(batch - width + 1, first), min(batch + 2, among.stop))
        first = max(batch + 2, first)


def _times(schedule: Schedule, cuts: Int64s) -> Int64s:
    return cuts[:0] if schedule.log.times is None else schedule.log.times[cuts[0] : cuts[-1]]


def _items(catalog: Catalog) -> list[tuple[str, str]]:
    return list(zip(catalog.labels, catalog.names or catalog.labels, strict=True))


def _setting(schedule: Schedule, query: Query) -> object:
    """What every window depends on."""
    log = schedule.log
    named = [
        [log.catalog.labels[item] for item in log.catalog.match(text)]
        for text in query.with_items + query.without_items
    ]
    return log.scale, log.catalog.names is None, named, query.span and schedule.batch(0).start
