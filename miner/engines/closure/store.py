"""The root of the search: the window's baskets as rows of ranked items, with each item's occurrences."""

import numpy as np

from miner.data.baskets import Baskets, Int32s, Int64s
from miner.engines.closure.layout import ENTRY, NODE, NONE, OCCURRENCE, ROW, STORE, Projection, Rules, Store, Tree
from miner.engines.closure.tables import add_heads, can_merge, count_slots, merge_row, sweep
from miner.kernels.basics import Record, Records, UInt32s, holds_all, seek, signed, unsigned
from miner.kernels.intrinsics import VECTOR, count_below
from miner.kernels.jit import inlined, kernel, pinned, pinned_step
from miner.kernels.spec import SearchSpec
from miner.mining.budget import Budget
from miner.mining.threads import ThreadPool
from miner.mining.window import SlidingWindow

_LEFT_OUT = -2
_WIDE_ROWS, _MIN_WIDE = 64, 32
_SPARE = 4096
_NO_SUBTOTALS = np.zeros((0, 0), ENTRY)


def store_bytes(window: SlidingWindow, keeps: bool) -> int:
    return (window.lines * (12 + OCCURRENCE.itemsize) + window.size * ROW.itemsize) * (3 if keeps else 1)


def build_store(
    window: SlidingWindow, spec: SearchSpec, rules: Rules, threshold: int, pool: ThreadPool, budget: Budget
) -> Store:
    """A store that is kept has every item, and room for about a window more. Any other omits the hopeless items."""
    baskets, required, threshold = window.view(), spec.required, 0 if rules.keeps else threshold
    lines, rows, ranks = window.lines, window.size, window.items
    budget.reserve(store_bytes(window, rules.keeps))
    if rules.keeps:
        lines, rows, ranks = 2 * lines + _SPARE, 2 * rows + _SPARE, ranks + ranks // 2 + _SPARE

    jobs = [(baskets, *part, required, window.items) for part in pool.ranges(baskets)]
    twu = np.sum(pool.run(_twu, jobs), axis=0)
    usable = ~spec.excluded
    usable[required] = False
    items = np.flatnonzero(usable & (twu >= threshold) & (window.item_counts >= (rules.keeps or spec.min_baskets)))
    # Items that lose money are added last, where their losses are certain and bounds are tight.
    items = items[np.argsort(np.where(window.item_values[items] < 0, -(2**62), -twu[items]))]
    rank_of = np.full(ranks, NONE, np.int32)
    rank_of[: window.items][~(usable & rules.keeps)] = _LEFT_OUT
    rank_of[items] = np.arange(len(items))

    entries = np.zeros(ranks if rules.keeps else len(items), ENTRY)
    entries["item"][: len(items)], entries["child"] = items, NONE
    root = Tree(np.zeros(1, NODE), entries, required, np.zeros(len(required), np.int64))
    root.nodes["size"] = root.nodes["fixed"] = len(required)
    root.nodes["kept"] = len(items)
    wide = _MIN_WIDE
    if window.longest > wide and window.size > _WIDE_ROWS:
        wide = max(wide, np.partition(np.diff(baskets.starts), -_WIDE_ROWS)[-_WIDE_ROWS])
    table = Projection.create(lines, rows, 4 * lines if rules.keeps else lines)
    state = np.array([(0, 0, 0, 0, window.passed, wide)], STORE)
    store = Store(table, root, rank_of, np.zeros(len(entries), np.int64), np.zeros(len(entries), np.int32), state)
    append(store, baskets, rules, threshold, pool)
    return store


def append(store: Store, baskets: Baskets, rules: Rules, threshold: int, pool: ThreadPool) -> bool:
    """Add baskets, listing the occurrences of items whose bound reaches the threshold. False if the store is full.

    Each thread counts its part in entries of its own, but the last counts in the root's.
    """
    if not _admit(store, baskets, rules):
        return False
    ranges = pool.ranges(baskets)
    subtotals = np.zeros((len(ranges) - 1, len(store.root.entries)), ENTRY) if len(ranges) > 1 else _NO_SUBTOTALS
    jobs = [(store, baskets, *part, rules, entries) for part, entries in zip(ranges, [*subtotals, store.root.entries])]  # noqa: B905
    pool.run(_write_rows, jobs)
    if not _allot_occurrences(store, baskets, rules, threshold, subtotals):
        return False
    pool.run(_list_occurrences, jobs)
    return True


@pinned_step
def evict(store: Store, stop_row: int, rules: Rules, scratch: Int64s) -> None:
    state, root, entries = store.state[0], store.root.nodes[0], store.root.entries
    add_heads(store.table, state.first, stop_row, root, store.root, signed(-1))
    sweep(store.table, state.first, stop_row, root, entries, rules, signed(-1), scratch)
    for n in range(root.kept):
        entries[n].first += entries[n].rows
        entries[n].rows = 0
    state.first = stop_row


@kernel
def _twu(baskets: Baskets, first: int, stop: int, required: Int32s, items: int) -> Int64s:
    """By item, the gains of all its baskets: the papers' transaction-weighted utility."""
    twu = np.zeros(items, np.int64)
    for basket in range(first, stop):
        low, high, gains = baskets.starts[basket], baskets.starts[basket + 1], 0
        if holds_all(baskets.items, low, high, required):
            for line in range(unsigned(low), unsigned(high)):
                gains += max(baskets.values[line], 0)
            for line in range(unsigned(low), unsigned(high)):
                twu[unsigned(baskets.items[line])] += gains
    return twu


@pinned_step
def _admit(store: Store, baskets: Baskets, rules: Rules) -> bool:
    """Check that the baskets fit, and rank their new items after all the others."""
    state, root = store.state[0], store.root.nodes[0]
    low, high = baskets.starts[0], baskets.starts[-1]
    if state.stop + len(baskets.starts) - 1 > len(store.table.rows) or state.lines + high - low > len(
        store.table.values
    ):
        return False
    for line in range(low, high if rules.keeps else low):
        item = baskets.items[line]
        if store.rank_of[item] == NONE:
            store.root.entries[root.kept].item, store.rank_of[item] = item, root.kept
            root.kept += 1
    return True


@pinned
def _write_rows(store: Store, baskets: Baskets, first: int, stop: int, rules: Rules, entries: Records) -> None:
    """A row for each basket, which is empty if the basket is merged or cannot hold a qualifying itemset."""
    table, state, root, longest = store.table, store.state[0], store.root.nodes[0], _longest(baskets, first, stop)
    ranks, values = np.empty(longest + VECTOR, np.uint32), np.empty(longest + 1, np.int64)
    # Slides and the check for closed itemsets need each basket's own row.
    merges = not (rules.keeps or rules.closed) and can_merge(root.kept, stop - first)
    slots = np.zeros(count_slots(root.kept, stop - first) if merges else 0, np.uint32)
    end = state.lines + baskets.starts[first] - baskets.starts[0]
    for basket in range(first, stop):
        low, high, row = baskets.starts[basket], baskets.starts[basket + 1], table.rows[state.stop + basket]
        row.start, row.end, row.origin = end, end, state.stop + basket
        row.baskets = row.losing = row.mask = count = signs = shared = 0
        for line in range(unsigned(low), unsigned(high)):
            rank = store.rank_of[unsigned(baskets.items[line])]
            ranks[unsigned(count)], values[unsigned(count)] = rank, baskets.values[line]
            count += rank >= 0
            signs |= baskets.values[line]
            shared |= signed(0 <= rank < 64) << (rank & 63)
        if root.size + count < rules.min_items or not holds_all(baskets.items, low, high, store.root.items):
            continue
        for n, item in enumerate(store.root.items):
            table.values[end + n] = baskets.values[seek(baskets.items, low, high, signed(item))]
        _write_sorted(table, end + root.size, ranks, values, count)
        row.end, row.baskets, row.losing, row.shared = end + root.size + count, 1, signs < 0, shared
        if merges:
            row.mask = shared
            if merge_row(table, state.stop + basket, slots):
                row.end, row.baskets, row.losing = end, 0, 0
        elif count >= state.wide:
            # Threads may lose each other's bits here, which at worst hides a witness.
            row.mask = 1 << (row.origin & 63)
            for n in range(count):
                store.holders[ranks[n]] |= row.mask
        end = signed(row.end)
    sweep(table, state.stop + first, state.stop + stop, root, entries, rules, signed(1), values)


@inlined
def _longest(baskets: Baskets, first: int, stop: int) -> int:
    longest = 0
    for basket in range(unsigned(first), unsigned(stop)):
        longest = max(longest, baskets.starts[basket + unsigned(1)] - baskets.starts[basket])
    return longest


@inlined
def _write_sorted(table: Projection, start: int, ranks: UInt32s, values: Int64s, count: int) -> None:
    """Sort by counting each line's lower ranks, a vector at a time: on short rows that beats any branching sort."""
    for n in range(VECTOR):
        ranks[unsigned(count + n)] = 2**31 - 1
    for n in range(unsigned(count)):
        line = start + count_below(ranks, 0, ranks[n])
        for offset in range(VECTOR, count, VECTOR):
            line += count_below(ranks, offset, ranks[n])
        table.numbers[unsigned(line)], table.values[unsigned(line)] = ranks[n], values[n]


@pinned_step
def _allot_occurrences(store: Store, baskets: Baskets, rules: Rules, threshold: int, subtotals: Records) -> bool:
    """Count the written rows into the root, and tell each thread where its occurrences go."""
    state, root, size = store.state[0], store.root.nodes[0], len(baskets.starts) - 1
    add_heads(store.table, state.stop, state.stop + size, root, store.root, signed(1))
    state.stop, state.lines = state.stop + size, state.lines + baskets.starts[-1] - baskets.starts[0]
    for rank in range(root.kept):
        entry = store.root.entries[rank]
        for part in range(len(subtotals)):
            entry.bound += subtotals[part, rank].bound
            entry.baskets += subtotals[part, rank].baskets
            entry.rows += subtotals[part, rank].rows
        needs_room = entry.stop + entry.rows > entry.limit and entry.bound >= threshold
        if needs_room and not _move_occurrences(store, entry, rules.keeps):
            return False
        for part in range(len(subtotals) if entry.limit else 0):
            subtotals[part, rank].stop, subtotals[part, rank].limit = entry.stop, entry.limit
            entry.stop += subtotals[part, rank].rows
        entry.rows = 0
    return True


@inlined
def _move_occurrences(store: Store, entry: Record, spare: bool) -> bool:
    """Give an entry room for its new occurrences at the end of the used ones."""
    occurrences, state = store.table.occurrences, store.state[0]
    held = signed(entry.stop) - signed(entry.first)
    room = (held + entry.rows) * (2 if spare else 1)
    if state.occurrences + room > len(occurrences):
        return False
    for n in range(held):
        occurrences[state.occurrences + n] = occurrences[entry.first + n]
    entry.first, entry.stop, entry.limit = state.occurrences, state.occurrences + held, state.occurrences + room
    state.occurrences += room
    return True


@pinned
def _list_occurrences(store: Store, baskets: Baskets, first: int, stop: int, rules: Rules, entries: Records) -> None:
    row, scratch = store.state[0].stop - len(baskets.starts) + 1, np.empty(_longest(baskets, first, stop), np.int64)
    sweep(store.table, row + first, row + stop, store.root.nodes[0], entries, rules, signed(0), scratch)
