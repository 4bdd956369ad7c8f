"""The steps that make a node's table from its parent's. A fresh search and a slide take the same steps."""

import numpy as np

from miner.baskets import Int64s
from miner.engines.closure.layout import Rules, Scratch, Table, Tree
from miner.kernels import step
from miner.kernels.basics import Record, Records, scramble

# Rows merge by a mask of their entries. Few rows gain little by it, and unmerged rows can show a witness.
_MASK_BITS = 64
_MIN_ROWS_TO_MERGE = 24


@step
def count_entries(parent: Table, spots: Records, head: int, scratch: Scratch) -> int:
    """Sum reach and baskets for each entry that comes before the spots. Returns how many were touched."""
    counts, touched, found = scratch.counts, scratch.touched, np.uint64(0)
    for n in range(len(spots)):
        row, reach = parent.rows[spots[n].row], spots[n].reach
        baskets = np.int64(row.baskets)
        for line in range(np.uint64(row.start + head), np.uint64(spots[n].line)):
            number = parent.numbers[line]
            count = counts[number]
            touched[found] = number
            found += np.uint64(count.baskets == 0)
            count.reach += reach
            count.baskets += baskets
    return np.int64(found)


@step
def project(
    parent: Table, spots: Records, above: Record, node: Record, entries: Records, merges: bool, stack: Table,
    frame: Record, scratch: Scratch,
) -> None:  # fmt: skip
    """Write the node's rows on the stack, from the spots of its entry in the node `above`."""
    places, last = scratch.places, -1
    for n in range(node.kept + node.jumped):
        places[entries[n].source] = n + 1 if n < node.kept else node.kept - n - above.size - 1
        last = max(last, np.int64(entries[n].source))
    merges = merges and node.kept <= _MASK_BITS and len(spots) >= _MIN_ROWS_TO_MERGE
    slots = 1
    if merges:
        while slots < 2 * len(spots) and slots >> 2 >> min(node.kept, 60) == 0:
            slots *= 2
        scratch.slots[:slots] = 0

    numbers, values = stack.numbers, stack.values
    start, size, inherited, fixed = np.uint64(frame.lines), np.uint64(node.size), np.uint64(above.size), above.fixed
    for n in range(len(spots)):
        source, spot_line = parent.rows[spots[n].row], np.uint64(spots[n].line)
        origin = np.uint64(source.start)
        for column in range(inherited):
            values[start + column] = parent.values[origin + column]
        # The new item goes after the fixed ones, so that it can become one.
        values[start + inherited] = values[start + np.uint64(fixed)]
        values[start + np.uint64(fixed)] = parent.values[spot_line]

        end, mask = start + size, 0
        for line in range(origin + inherited, spot_line):
            if parent.numbers[line] > last:
                break
            # Branch-free: a line that is left out is written past the end, where the next one overwrites it.
            place = np.int64(places[parent.numbers[line]])
            numbers[end] = place - 1
            values[end if place >= 0 else start + np.uint64(-place)] = parent.values[line]
            mask |= np.int64(place > 0) << ((place - 1) & 63)
            end += np.uint64(place > 0)

        if merges:
            slot = np.uint64(scramble(mask) & (slots - 1))
            while scratch.slots[slot] and stack.rows[scratch.slots[slot] - 1].mask != mask:
                slot = np.uint64((np.int64(slot) + 1) & (slots - 1))
            if scratch.slots[slot]:
                twin = stack.rows[scratch.slots[slot] - 1]
                twin.baskets += source.baskets
                into = np.uint64(twin.start)
                for column in range(end - start):
                    values[into + column] += values[start + column]
                continue
            scratch.slots[slot] = frame.rows + 1
        row = stack.rows[frame.rows]
        row.start, row.end, row.baskets, row.origin, row.mask = start, end, source.baskets, source.origin, mask
        frame.rows += 1
        start = end
    frame.lines = start
    for n in range(node.kept + node.jumped):
        places[entries[n].source] = 0


@step
def add_heads(table: Table, first: int, stop: int, node: Record, tree: Tree, sign: int) -> None:
    parts = tree.parts[node.head : node.head + node.size]
    for n in range(first, stop):
        row = table.rows[n]
        node.baskets += sign * np.int64(row.baskets)
        for column in range(np.uint64(len(parts))):
            parts[column] += sign * table.values[np.uint64(row.start) + column]


@step
def sweep(
    table: Table, first: int, stop: int, node: Record, entries: Records, rules: Rules, sign: int, best: Int64s
) -> None:
    """Find each line's reach. With a sign, add it to the entry's bound; with none, list the spot if it is wanted.

    Reach is the fixed items' and the line's own value, plus the gains of the optional items and earlier lines: all
    of them, or under a size limit the best few. A line too early in its row to make `min_items` has no spot.
    """
    room = rules.max_items - node.fixed - 1
    for n in range(first, stop):
        row = table.rows[n]
        start, end, baskets = np.uint64(row.start), np.uint64(row.end), sign * np.int32(row.baskets)
        optional, lines = start + np.uint64(node.fixed), start + np.uint64(node.size)
        begin = max(lines, start + np.uint64(rules.min_items - 1))
        if begin >= end:
            continue
        limited = rules.limited and np.int64(end - optional) > room + 1
        if limited:
            best[:room] = 0
        earlier = 0
        for line in range(start, optional):
            earlier += table.values[line]
        for line in range(optional, begin):
            earlier += _gain(best, room, table.values[line]) if limited else max(table.values[line], 0)
        for line in range(begin, end):
            entry, value = entries[table.numbers[line]], table.values[line]
            reach = max(earlier + value, 0)
            earlier += _gain(best, room, value) if limited else max(value, 0)
            if sign:
                entry.bound += sign * reach
                entry.baskets += baskets
                entry.rows += 1
            elif entry.limit:
                spot = table.spots[entry.stop]
                spot.row, spot.line, spot.reach = n, line, reach
                entry.stop += 1


@step
def _gain(best: Int64s, room: int, value: int) -> int:
    """Put a value among the `room` best, which are kept ascending. Returns the growth of their sum."""
    if not room or value <= best[0]:
        return 0
    gain, at = value - best[0], 0
    while at + 1 < room and best[at + 1] < value:
        best[at] = best[at + 1]
        at += 1
    best[at] = value
    return gain
