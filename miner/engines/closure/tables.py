"""The steps that make a node's projection from its parent's. A fresh search and a slide take the same steps."""

from miner.data.baskets import Int64s
from miner.engines.closure.layout import Projection, Rules, Scratch, Tree
from miner.kernels.basics import Record, Records, UInt32s, scramble, signed, unsigned
from miner.kernels.intrinsics import prefetch
from miner.kernels.jit import inlined, step

# Rows merge by a mask of their entries. Few rows gain little by it, and unmerged rows can show a witness.
MASK_BITS = 64
_MIN_ROWS_TO_MERGE = 24
# Occurrences lie far apart in the store, so their rows are fetched this many turns ahead.
_AHEAD = 8


@inlined
def count_entries(parent: Projection, occurrences: Records, head: int, scratch: Scratch) -> int:
    """Sum EFIM's local utility, and baskets, for each entry before the occurrences. Returns how many were touched."""
    counts, touched, found = scratch.counts, scratch.touched, unsigned(0)
    for n in range(len(occurrences)):
        _fetch_ahead(parent, occurrences, n)
        row, bound = parent.rows[occurrences[n].row], occurrences[n].bound
        baskets = signed(row.baskets)
        for line in range(unsigned(row.start + head), unsigned(occurrences[n].line)):
            number = parent.numbers[line]
            count = counts[number]
            touched[found] = number
            found += unsigned(count.baskets == 0)
            count.bound += bound
            count.baskets += baskets
    return signed(found)


@inlined
def _fetch_ahead(parent: Projection, occurrences: Records, n: int) -> None:
    occurrence = occurrences[min(n + _AHEAD, len(occurrences) - 1)]
    prefetch(parent.rows, occurrence.row)
    prefetch(parent.numbers, signed(occurrence.line) - 4)
    prefetch(parent.values, occurrence.line)


@step
def project(
    parent: Projection, occurrences: Records, above: Record, node: Record, entries: Records, merges: bool,
    stack: Projection, frame: Record, scratch: Scratch,
) -> None:  # fmt: skip
    """Write the node's rows on the stack, from the occurrences of its entry in the node `above`."""
    places, last = scratch.places, -1
    for n in range(node.kept + node.perfect):
        places[entries[n].source] = n + 1 if n < node.kept else node.kept - n - above.size - 1
        last = max(last, signed(entries[n].source))
    merges = merges and can_merge(node.kept, len(occurrences))
    slots = scratch.slots[: count_slots(node.kept, len(occurrences)) if merges else 0]
    slots[:] = 0

    numbers, values = stack.numbers, stack.values
    start, size, inherited, fixed = unsigned(frame.lines), unsigned(node.size), unsigned(above.size), above.fixed
    for n in range(len(occurrences)):
        _fetch_ahead(parent, occurrences, n)
        source, own_line = parent.rows[occurrences[n].row], unsigned(occurrences[n].line)
        origin = unsigned(source.start)
        if signed(start + own_line - origin) + 2 > len(values):
            frame.overflow = True
            break
        for column in range(inherited):
            values[start + column] = parent.values[origin + column]
        # The new item goes after the fixed ones, so that it can become one.
        values[start + inherited] = values[start + unsigned(fixed)]
        values[start + unsigned(fixed)] = parent.values[own_line]

        end, mask = start + size, 0
        for line in range(origin + inherited, own_line):
            if parent.numbers[line] > last:
                break
            # Branch-free: a line that is left out is written past the end, where the next one overwrites it.
            place = signed(places[parent.numbers[line]])
            numbers[end] = place - 1
            values[end if place >= 0 else start + unsigned(-place)] = parent.values[line]
            mask |= signed(place > 0) << ((place - 1) & 63)
            end += unsigned(place > 0)

        row = stack.rows[frame.rows]
        row.start, row.end, row.mask = start, end, mask
        row.baskets, row.losing, row.origin, row.shared = source.baskets, source.losing, source.origin, source.shared
        if not (merges and merge_row(stack, frame.rows, slots)):
            frame.rows, start = frame.rows + 1, end
    frame.lines = start
    for n in range(node.kept + node.perfect):
        places[entries[n].source] = 0


@inlined
def can_merge(entries: int, rows: int) -> bool:
    return entries <= MASK_BITS and rows >= _MIN_ROWS_TO_MERGE


@inlined
def count_slots(entries: int, rows: int) -> int:
    """The size of a hash table that the distinct rows leave at least half empty."""
    slots = 1
    while slots < 2 * min(rows, 1 << min(entries, 60)):
        slots *= 2
    return slots


@inlined
def merge_row(table: Projection, number: int, slots: UInt32s) -> bool:
    """Add the row to an earlier one with its mask, if `slots` has one. If not, enter it there."""
    row = table.rows[number]
    slot = scramble(row.mask) & (len(slots) - 1)
    while slots[slot] and table.rows[slots[slot] - 1].mask != row.mask:
        slot = (slot + 1) & (len(slots) - 1)
    if not slots[slot]:
        slots[slot] = number + 1
        return False
    twin = table.rows[slots[slot] - 1]
    twin.baskets += row.baskets
    twin.losing += row.losing
    twin.shared &= row.shared
    into, start = unsigned(twin.start), unsigned(row.start)
    for column in range(unsigned(row.end) - start):
        table.values[into + column] += table.values[start + column]
    return True


@inlined
def add_heads(table: Projection, first: int, stop: int, node: Record, tree: Tree, sign: int) -> None:
    parts = tree.parts[node.head : node.head + node.size]
    for n in range(first, stop):
        row = table.rows[n]
        node.baskets += sign * signed(row.baskets)
        node.losing += sign * signed(row.losing)
        for column in range(unsigned(len(parts) if row.baskets else 0)):
            parts[column] += sign * table.values[unsigned(row.start) + column]


@inlined
def add_leaf(parent: Projection, occurrences: Records, above: Record, node: Record, tree: Tree, sign: int) -> None:
    """What `project` and `add_heads` give a node with no entries, without its table. Most nodes are such leaves."""
    parts, own, baskets, losing = tree.parts[node.head : node.head + node.size], 0, 0, 0
    for n in range(len(occurrences)):
        row = parent.rows[occurrences[n].row]
        own, baskets, losing = own + parent.values[occurrences[n].line], baskets + row.baskets, losing + row.losing
        for column in range(unsigned(above.size)):
            place = unsigned(above.size) if column == unsigned(above.fixed) else column
            parts[place] += sign * parent.values[row.start + column]
    parts[above.fixed] += sign * own
    node.baskets, node.losing = node.baskets + sign * baskets, node.losing + sign * losing


@step
def sweep(
    table: Projection, first: int, stop: int, node: Record, entries: Records, rules: Rules, sign: int, best: Int64s
) -> None:
    """Bound each line. With a sign, add that to its entry's bound; with none, list the occurrence if it is wanted.

    The bound is the fixed items' and the line's value, plus the gains of the optional items and earlier lines: all
    of them, or under a size limit the best few. A line too early in its row to make `min_items` has no occurrence.
    """
    room = rules.max_items - node.fixed - 1
    for n in range(first, stop):
        row = table.rows[n]
        start, end, baskets = unsigned(row.start), unsigned(row.end), sign * signed(row.baskets)
        optional, lines = start + unsigned(node.fixed), start + unsigned(node.size)
        begin = max(lines, start + unsigned(rules.min_items - 1))
        if begin >= end:
            continue
        limited = rules.limited and signed(end - optional) > room + 1
        if limited:
            best[:room] = 0
        earlier = 0
        for line in range(start, optional):
            earlier += table.values[line]
        for line in range(optional, begin):
            earlier += _gain(best, room, table.values[line]) if limited else max(table.values[line], 0)
        for line in range(begin, end):
            entry, value = entries[table.numbers[line]], table.values[line]
            bound = max(earlier + value, 0)
            earlier += _gain(best, room, value) if limited else max(value, 0)
            if sign:
                entry.bound += sign * bound
                entry.baskets += baskets
                entry.rows += 1
            elif entry.limit:
                occurrence = table.occurrences[entry.stop]
                occurrence.row, occurrence.line, occurrence.bound = n, line, bound
                entry.stop += 1


@inlined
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
