"""What given itemsets earn in given baskets, counted 64 baskets at a time."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from miner.baskets import Baskets, Int32s, Int64s
from miner.goal import Found
from miner.kernels import inlined, kernel
from miner.kernels.basics import Records, fields, scramble, signed, unsigned
from miner.kernels.machine import LANES, add_lanes, count_bits, lowest_bit, prefetch

# Above this many baskets in a block, adding all 64 lanes under a mask is quicker than visiting each basket.
_CROWDED = 6
# Columns a power of two apart would compete for the same few lines of the cache.
_STRIDE = LANES + 8
# A crowd is a set of lanes, with the sums of one set of columns in them. `first` tells the block that it belongs to.
CROWD = fields("first holders columns")
_CROWDS = 128


class Tally(NamedTuple):
    """Laid out like the itemsets: a part for each item, and the rest by row."""

    parts: Int64s
    baskets: Int64s
    largest: Int64s  # what the best basket gives, or 0
    since: Int64s  # such a basket is at this place or a little after it


class Block(NamedTuple):
    """64 baskets, one a lane. Column 0 takes the lines of items that no itemset has."""

    present: Int64s  # by column, a bit for each lane
    values: Int64s  # by column and lane; stale where the item is absent
    covered: Int64s  # by column, the lanes in which some itemset holds the item
    sums: Int64s  # by lane
    crowds: Records
    crowd_sums: Int64s  # by crowd and lane
    crowd_parts: Int64s  # by crowd and column


@kernel
def tally(rows: Found, baskets: Baskets, chosen: Int64s, column_of: Int32s, covered: Int64s) -> Tally:
    """Count `rows` over the chosen baskets, and set `covered[b]` to the value of basket b's lines that any row holds.

    `column_of` is scratch by item, which is all zeros before and after.
    """
    count, width = len(rows.utilities), 1
    # A row's signature has a bit for each of its columns, and bit 0 if some are past the first 64.
    columns, signatures = np.empty(len(rows.items), np.uint32), np.zeros(count, np.int64)
    for row in range(count):
        for n in range(rows.starts[row], rows.starts[row + 1]):
            if not column_of[rows.items[n]]:
                column_of[rows.items[n]], width = width, width + 1
            columns[n] = column_of[rows.items[n]]
            signatures[row] |= 1 << columns[n] if columns[n] < 64 else 1
    by_row = np.zeros(count, np.int64), np.zeros(count, np.int64), np.zeros(count, np.int64)
    result = Tally(np.zeros(len(columns), np.int64), *by_row)
    values, sums = np.empty(width * _STRIDE, np.int64), np.empty(LANES, np.int64)
    crowds = np.zeros(_CROWDS, CROWD), np.empty(_CROWDS * LANES, np.int64), np.empty(_CROWDS * LANES, np.int64)
    block = Block(np.zeros(width, np.int64), values, np.zeros(width, np.int64), sums, *crowds)

    for first in range(0, len(chosen), LANES):
        lanes = chosen[first : first + LANES]
        _load(block, baskets, lanes, column_of)
        _count_rows(block, lanes[0], rows.starts, columns, signatures, result)
        _cover(block, lanes, covered)
    for item in rows.items:
        column_of[item] = 0
    return result


@inlined
def _load(block: Block, baskets: Baskets, lanes: Int64s, column_of: Int32s) -> None:
    for basket in lanes:
        prefetch(baskets.items, baskets.starts[basket])
        prefetch(baskets.values, baskets.starts[basket])
    for lane, basket in enumerate(lanes):
        for line in range(unsigned(baskets.starts[basket]), unsigned(baskets.starts[basket + 1])):
            column = unsigned(column_of[unsigned(baskets.items[line])])
            block.present[column] |= 1 << lane
            block.values[unsigned(column * _STRIDE + lane)] = baskets.values[line]


@inlined
def _count_rows(
    block: Block, first: int, starts: Int64s, columns: NDArray[np.uint32], signatures: Int64s, result: Tally
) -> None:
    for row in range(len(starts) - 1):
        low, high = unsigned(starts[row]), unsigned(starts[row + 1])
        holders = block.present[columns[low]] & block.present[columns[high - unsigned(1)]]
        if not holders:
            continue
        for n in range(low, high):
            holders &= block.present[columns[n]]
        result.baskets[row] += count_bits(holders)
        largest = 0
        if count_bits(holders) > _CROWDED and not signatures[row] & 1:
            crowd = _join_crowd(block, first, holders, signatures[row]) * LANES
            for n in range(low, high):
                result.parts[n] += block.crowd_parts[unsigned(crowd + columns[n])]
            for lane in range(LANES):
                largest = max(largest, block.crowd_sums[unsigned(crowd + lane)])
            holders = 0
        while holders:
            total = 0
            for n in range(low, high):
                value = block.values[unsigned(columns[n] * _STRIDE) + lowest_bit(holders)]
                block.covered[columns[n]] |= holders
                result.parts[n] += value
                total += value
            largest, holders = max(largest, total), holders & (holders - 1)
        if largest >= result.largest[row]:
            result.largest[row], result.since[row] = largest, first


@inlined
def _join_crowd(block: Block, first: int, holders: int, columns: int) -> int:
    """The crowd of these lanes, with its sums changed to those of the signature `columns`.

    On dense data many rows share their baskets and differ by an item or two, so few columns change.
    """
    number = scramble(holders) & (_CROWDS - 1)
    crowd, sums = block.crowds[number], block.crowd_sums[number * LANES : (number + 1) * LANES]
    if crowd.holders != holders or crowd.first != first:
        crowd.first, crowd.holders, crowd.columns = first, holders, 0
        sums[:] = 0
    changed, crowd.columns = crowd.columns ^ columns, columns
    while changed:
        column = signed(lowest_bit(changed))
        changed &= changed - 1
        if columns >> column & 1:
            block.crowd_parts[number * LANES + column] = add_lanes(block.values, column * _STRIDE, holders, sums, False)
            block.covered[column] |= holders
        else:
            add_lanes(block.values, column * _STRIDE, holders, sums, True)
    return number


@inlined
def _cover(block: Block, lanes: Int64s, covered: Int64s) -> None:
    """Add up each lane's covered lines, and clear the block."""
    block.sums[:] = 0
    for column in range(len(block.present)):
        holders = block.covered[column]
        block.present[column] = block.covered[column] = 0
        if count_bits(holders) > 2 * _CROWDED:
            add_lanes(block.values, column * _STRIDE, holders, block.sums, False)
            continue
        while holders:
            block.sums[lowest_bit(holders)] += block.values[unsigned(column * _STRIDE) + lowest_bit(holders)]
            holders &= holders - 1
    for lane, basket in enumerate(lanes):
        covered[basket] = block.sums[lane]
