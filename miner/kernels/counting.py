"""What given itemsets earn in given baskets, counted a block of baskets at a time.

Itemsets with the same tidset in a block make a *group*, and share their work. On dense data, hundreds of
rows have one group and differ by an item or two.
"""

from typing import NamedTuple

import numpy as np

from miner.data.baskets import Baskets, Int32s, Int64s
from miner.kernels.basics import Records, UInt32s, fields, scramble, signed, unsigned
from miner.kernels.block import WORD, Block, cover, load, new_block
from miner.kernels.intrinsics import count_bits, lowest_bit
from miner.kernels.jit import inlined, kernel
from miner.kernels.spec import Itemsets

NONE = -1
# A block's words, over all its columns or all the rows, are held to about what the processor's cache takes.
_MOST_WORDS, _COLUMN_WORDS, _ROW_WORDS = 64, 1 << 11, 1 << 17
_BURST = 4
# The last group and row that used the column, its sum in that group, and where its packed values start.
COLUMN = fields("group row part start")


class Counts(NamedTuple):
    """Laid out like the itemsets: a part for each item, and the rest by row."""

    parts: Int64s
    baskets: Int64s
    largest: Int64s  # what the best basket gives, or 0
    since: Int64s  # such a basket is at this place or after it


class Groups(NamedTuple):
    holders: Int64s  # by row, a bit for each basket of the block
    slots: Int32s  # a hash table of the leaders, plus one
    leaders: Int32s  # each group's first row
    after: Int32s  # by row, the next in its group


class PackedColumns(NamedTuple):
    """One group's baskets, packed so that a row's totals are plain sums of vectors."""

    places: UInt32s  # in the block
    values: Int64s  # column after column
    totals: Int64s  # of the latest row
    columns: Records


@kernel
def count_itemsets(rows: Itemsets, baskets: Baskets, chosen: Int64s, column_of: Int32s, covered: Int64s) -> Counts:
    """Count `rows` over the chosen baskets, and set `covered[b]` to the value of basket b's lines that any row holds.

    `column_of` is scratch by item, which is all zeros before and after.
    """
    count, width, slots = len(rows.utilities), 1, 4
    columns = np.empty(len(rows.items), np.int32)
    for n, item in enumerate(rows.items):
        if not column_of[item]:
            column_of[item], width = width, width + 1
        columns[n] = column_of[item]
    while slots < 2 * count:
        slots *= 2
    # An odd number, because columns a power of two apart would compete for the same few lines of the cache.
    words = min(_MOST_WORDS, _COLUMN_WORDS // width, _ROW_WORDS // (count + 1), len(chosen) // WORD + 1) | 1
    size, block = WORD * words, new_block(width, words)
    links = np.empty(slots, np.int32), np.empty(count, np.int32), np.empty(count, np.int32)
    groups = Groups(np.empty(count * words, np.int64), *links)
    vectors = np.empty(width * size, np.int64), np.empty(size, np.int64)
    packed = PackedColumns(np.empty(size + _BURST, np.uint32), *vectors, np.zeros(width, COLUMN))
    by_row = np.zeros(count, np.int64), np.zeros(count, np.int64), np.zeros(count, np.int64)
    result, itemsets = Counts(np.zeros(len(columns), np.int64), *by_row), Itemsets(rows.starts, columns, rows.utilities)

    group = 0
    for first in range(0, len(chosen), size):
        taken = chosen[first : first + size]
        load(block, baskets, taken, column_of)
        for leader in groups.leaders[: _form_groups(block, itemsets, groups)]:
            group += 1
            _count_group(block, itemsets, groups, signed(leader), group, taken, packed, result)
        cover(block, taken, packed.values, covered)
    for item in rows.items:
        column_of[item] = 0
    return result


@inlined
def _form_groups(block: Block, itemsets: Itemsets, groups: Groups) -> int:
    """Link the rows that have the same holders, leaving out those with none. Returns the number of groups."""
    words, count, mask = unsigned(block.words), 0, len(groups.slots) - 1
    groups.slots[:] = 0
    for row in range(len(itemsets.utilities)):
        own = unsigned(row) * words
        if not _find_holders(block, itemsets.items[itemsets.starts[row] : itemsets.starts[row + 1]], groups, own):
            continue
        key = 0
        for word in range(words):
            key += groups.holders[own + word]
        slot = scramble(key) & mask
        while groups.slots[slot]:
            other, differences = unsigned(groups.slots[slot] - 1) * words, 0
            for word in range(words):
                differences |= groups.holders[own + word] ^ groups.holders[other + word]
            if not differences:
                break
            slot = (slot + 1) & mask
        if groups.slots[slot]:
            leader = groups.slots[slot] - 1
            groups.after[row], groups.after[leader] = groups.after[leader], row
        else:
            groups.slots[slot], groups.leaders[count], groups.after[row] = row + 1, row, NONE
            count += 1
    return count


@inlined
def _find_holders(block: Block, columns: Int32s, groups: Groups, own: int) -> bool:
    """Write the bits of the baskets that hold all the columns at `own`. False as soon as there can be none."""
    words = unsigned(block.words)
    first, last, some = unsigned(columns[0]) * words, unsigned(columns[-1]) * words, 0
    for word in range(words):
        groups.holders[own + word] = block.present[first + word] & block.present[last + word]
        some |= groups.holders[own + word]
    for column in columns[1 : -1 if some else 1]:
        some = 0
        for word in range(words):
            groups.holders[own + word] &= block.present[unsigned(column) * words + word]
            some |= groups.holders[own + word]
    return some != 0


@inlined
def _count_group(
    block: Block,
    itemsets: Itemsets,
    groups: Groups,
    row: int,
    group: int,
    taken: Int64s,
    packed: PackedColumns,
    result: Counts,
) -> None:
    """Each row's totals come from the last row's, by adding and subtracting the columns in which they differ."""
    holders = groups.holders[row * block.words : (row + 1) * block.words]
    count, used, last = _list_places(holders, packed.places), unsigned(0), signed(NONE)
    packed.totals[:count] = 0
    while row != NONE:
        for n in range(unsigned(itemsets.starts[row]), unsigned(itemsets.starts[row + 1])):
            column = packed.columns[unsigned(itemsets.items[n])]
            if column.group != group:
                column.group, column.start = group, used
                column.part = _pack(block, unsigned(itemsets.items[n]), holders, packed, used, count)
                used += count
            elif column.row != last:
                _add(packed, unsigned(column.start), count, signed(1))
            column.row = row
            result.parts[n] += column.part
        if last != NONE:
            for number in itemsets.items[itemsets.starts[last] : itemsets.starts[last + 1]]:
                if packed.columns[number].row != row:
                    _add(packed, unsigned(packed.columns[number].start), count, signed(-1))
        largest = 0
        for at in range(count):
            largest = max(largest, packed.totals[at])
        result.baskets[row] += signed(count)
        if largest >= result.largest[row]:
            result.largest[row], result.since[row] = largest, taken[packed.places[0]]
        row, last = signed(groups.after[row]), row


@inlined
def _list_places(holders: Int64s, places: UInt32s) -> int:
    """A few at a time, writing past a word's last bit, so that the usual word takes no unforeseen branch."""
    count = unsigned(0)
    for word, bits in enumerate(holders):
        at, count = count, count + unsigned(count_bits(bits))
        while True:
            for n in range(_BURST):
                places[at + unsigned(n)] = unsigned(word * WORD) + lowest_bit(bits)
                bits &= bits - 1
            at += unsigned(_BURST)
            if not bits:
                break
    return count


@inlined
def _pack(block: Block, column: int, holders: Int64s, packed: PackedColumns, start: int, count: int) -> int:
    """Bring a column into the group and into its totals. Returns the column's sum."""
    first, part = column * unsigned(block.words), 0
    for word in range(unsigned(block.words)):
        block.covered[first + word] |= holders[word]
    for at in range(count):
        value = packed.values[start + at] = block.values[first * unsigned(WORD) + packed.places[at]]
        packed.totals[at] += value
        part += value
    return part


@inlined
def _add(packed: PackedColumns, start: int, count: int, sign: int) -> None:
    for at in range(count):
        packed.totals[at] += sign * packed.values[start + at]
