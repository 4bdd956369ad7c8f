"""The root of the search: the window's baskets as rows of ranked items, with each item's spots."""

import numpy as np

from miner.baskets import Baskets, Int32s, Int64s
from miner.engines.closure.layout import ENTRY, NODE, NONE, STORE, Rules, Store, Table, Tree, UInt32s
from miner.engines.closure.tables import add_heads, sweep
from miner.goal import Goal
from miner.kernels import kernel, step
from miner.kernels.basics import VECTOR, Record, count_below, holds_all, seek
from miner.window import Window

LEFT_OUT = -2
_WIDE_ROWS, _MIN_WIDE = 64, 32
_SPARE = 4096


def build_store(window: Window, goal: Goal, rules: Rules, threshold: int) -> Store:
    """Rank the items by the value of their baskets. A store that will not follow slides omits the hopeless ones."""
    baskets, required = window.view(), goal.required
    worth, counts = np.zeros((2, window.items), np.int64)
    _weigh_items(baskets, required, worth, counts)
    usable = ~goal.excluded
    usable[required] = False
    rank_of = np.where(usable & rules.keeps, NONE, LEFT_OUT).astype(np.int32)
    items = np.flatnonzero(
        usable & (counts > 0 if rules.keeps else (worth >= threshold) & (counts >= goal.min_baskets))
    )
    # Items that lose money are added last, where their losses are certain and bounds are tight.
    items = items[np.argsort(np.where(window.item_values[items] < 0, -(2**62), -worth[items]))]
    rank_of[items] = np.arange(len(items))

    lines, rows, ranks = int(counts[items].sum()) + len(required) * window.size, window.size, len(items)
    if rules.keeps:
        lines, rows, ranks = 2 * lines + _SPARE, 2 * rows + _SPARE, window.items + window.items // 2 + _SPARE
        rank_of = np.concatenate([rank_of, np.full(ranks - window.items, NONE, np.int32)])
    root = Tree(np.zeros(1, NODE), np.zeros(ranks, ENTRY), required, np.zeros(len(required), np.int64))
    root.nodes["size"] = root.nodes["fixed"] = len(required)
    root.entries["item"][: len(items)], root.entries["child"] = items, NONE
    wide = _MIN_WIDE
    if window.longest > wide and window.size > _WIDE_ROWS:
        wide = max(wide, np.partition(np.diff(baskets.starts), -_WIDE_ROWS)[-_WIDE_ROWS])
    store = Store(
        table=Table.create(lines, rows, 4 * lines if rules.keeps else lines),
        root=root,
        rank_of=rank_of,
        baskets=np.empty(rows, np.int64),
        holders=np.zeros(ranks, np.int64),
        owners=np.zeros(ranks, np.int32),
        state=np.array([(0, 0, 0, 0, len(items), wide)], STORE),
    )
    append(store, baskets, window.passed, rules, 0 if rules.keeps else threshold)
    return store


@kernel
def _weigh_items(baskets: Baskets, required: Int32s, worth: Int64s, counts: Int64s) -> None:
    for basket in range(len(baskets.starts) - 1):
        low, high, gains = baskets.starts[basket], baskets.starts[basket + 1], 0
        if holds_all(baskets.items, low, high, required):
            for line in range(np.uint64(low), np.uint64(high)):
                gains += max(baskets.values[line], 0)
            for line in range(np.uint64(low), np.uint64(high)):
                worth[np.uint32(baskets.items[line])] += gains
                counts[np.uint32(baskets.items[line])] += 1


@kernel
def append(store: Store, baskets: Baskets, first_number: int, rules: Rules, threshold: int) -> bool:
    """Add baskets, with spots for the items whose bound reaches the threshold. False means that the store is full."""
    table, state, root = store.table, store.state[0], store.root.nodes[0]
    size, longest = len(baskets.starts) - 1, 0
    for basket in range(size):
        longest = max(longest, baskets.starts[basket + 1] - baskets.starts[basket])
    ranks, values = np.empty(longest + VECTOR, np.uint32), np.empty(longest + 1, np.int64)
    first_row = state.stop
    for basket in range(size):
        low, high = baskets.starts[basket], baskets.starts[basket + 1]
        if not holds_all(baskets.items, low, high, store.root.items):
            continue
        count = _rank_lines(store, baskets, low, high, ranks, values)
        if root.size + count < rules.min_items:
            continue
        if state.stop == len(table.rows) or state.lines + root.size + count > len(table.values):
            return False
        for n, item in enumerate(store.root.items):
            table.values[state.lines + n] = baskets.values[seek(baskets.items, low, high, np.int64(item))]
        _write_row(store, ranks, values, count)
        store.baskets[state.stop - 1] = first_number + basket

    entries, root.kept = store.root.entries[: state.ranks], state.ranks
    add_heads(table, first_row, state.stop, root, store.root, np.int64(1))
    sweep(table, first_row, state.stop, root, entries, rules, np.int64(1), values)
    for n in range(len(entries)):
        entry = entries[n]
        if entry.rows and entry.stop + entry.rows > entry.limit and entry.bound >= threshold:
            if not _move_spots(store, entry, rules.keeps):
                return False
        entry.rows = 0
    sweep(table, first_row, state.stop, root, entries, rules, np.int64(0), values)
    return True


@step
def _rank_lines(store: Store, baskets: Baskets, low: int, high: int, ranks: UInt32s, values: Int64s) -> int:
    count, state = np.uint64(0), store.state[0]
    for line in range(np.uint64(low), np.uint64(high)):
        item = np.uint32(baskets.items[line])
        if store.rank_of[item] == NONE:
            store.root.entries[state.ranks].item, store.rank_of[item] = item, state.ranks
            state.ranks += 1
        ranks[count], values[count] = store.rank_of[item], baskets.values[line]
        count += np.uint64(store.rank_of[item] >= 0)
    return np.int64(count)


@step
def _write_row(store: Store, ranks: UInt32s, values: Int64s, count: int) -> None:
    """Sort by counting each line's lower ranks, a vector at a time: on short rows that beats any branching sort."""
    table, state = store.table, store.state[0]
    first = state.lines + store.root.nodes[0].size
    for n in range(VECTOR):
        ranks[np.uint64(count + n)] = 2**31 - 1
    for n in range(np.uint64(count)):
        line = first + count_below(ranks, 0, ranks[n])
        for offset in range(VECTOR, count, VECTOR):
            line += count_below(ranks, offset, ranks[n])
        table.numbers[np.uint64(line)], table.values[np.uint64(line)] = ranks[n], values[n]
    row = table.rows[state.stop]
    row.start, row.end, row.baskets, row.origin, row.mask = state.lines, first + count, 1, state.stop, 0
    if count >= state.wide:
        row.mask = 1 << (state.stop & 63)
        for n in range(count):
            store.holders[ranks[n]] |= row.mask
    state.lines, state.stop = first + count, state.stop + 1


@step
def _move_spots(store: Store, entry: Record, spare: bool) -> bool:
    """Give an entry room for its new spots at the end of the used ones."""
    spots, state = store.table.spots, store.state[0]
    held = np.int64(entry.stop) - np.int64(entry.first)
    room = (held + entry.rows) * (2 if spare else 1)
    if state.spots + room > len(spots):
        return False
    for n in range(held):
        spots[state.spots + n] = spots[entry.first + n]
    entry.first, entry.stop, entry.limit = state.spots, state.spots + held, state.spots + room
    state.spots += room
    return True


@kernel
def evict(store: Store, stop_row: int, rules: Rules, scratch: Int64s) -> None:
    state, root = store.state[0], store.root.nodes[0]
    entries = store.root.entries[: state.ranks]
    add_heads(store.table, state.first, stop_row, root, store.root, np.int64(-1))
    sweep(store.table, state.first, stop_row, root, entries, rules, np.int64(-1), scratch)
    for n in range(len(entries)):
        entries[n].first += entries[n].rows
        entries[n].rows = 0
    state.first = stop_row
