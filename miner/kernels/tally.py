"""What given itemsets earn in given baskets, counted 64 baskets at a time."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from miner.baskets import Baskets, Int32s, Int64s
from miner.goal import Found
from miner.kernels import kernel, step
from miner.kernels.basics import count_bits, lowest_bit

LANES = 64
# Above this many baskets in a block, adding all 64 lanes under a mask is quicker than visiting each basket.
_CROWDED = 10
NO_BASKET = -(2**63)


class Tally(NamedTuple):
    """Laid out like the itemsets: a part for each item, and by row its baskets and what the best of them gives."""

    parts: Int64s
    baskets: Int64s
    largest: Int64s


class Block(NamedTuple):
    """64 baskets, one a lane. Column 0 takes the lines of items that no itemset has."""

    present: Int64s  # by column, a bit for each lane
    values: NDArray[np.int64]  # by column and lane; stale where the item is absent
    covered: Int64s  # by column, the lanes in which some itemset holds the item
    mask: Int64s  # by lane
    sums: Int64s  # by lane


@kernel
def tally(rows: Found, baskets: Baskets, chosen: Int64s, column_of: Int32s, covered: Int64s) -> Tally:
    """Count `rows` over the chosen baskets, and set `covered[b]` to the value of basket b's lines that any row holds.

    `column_of` is scratch by item, which is all zeros before and after.
    """
    columns, width = np.empty(len(rows.items), np.uint32), 1
    for n, item in enumerate(rows.items):
        if not column_of[item]:
            column_of[item], width = width, width + 1
        columns[n] = column_of[item]
    count = len(rows.utilities)
    result = Tally(np.zeros(len(columns), np.int64), np.zeros(count, np.int64), np.zeros(count, np.int64))
    for row in range(count):
        result.largest[row] = NO_BASKET
    by_column, by_lane = np.zeros((2, width), np.int64), np.zeros((2, LANES), np.int64)
    block = Block(by_column[0], np.zeros((width, LANES), np.int64), by_column[1], by_lane[0], by_lane[1])

    for first in range(0, len(chosen), LANES):
        lanes = chosen[first : first + LANES]
        _load(block, baskets, lanes, column_of)
        _count_rows(block, rows.starts, columns, result)
        _cover(block, lanes, covered)
    for item in rows.items:
        column_of[item] = 0
    return result


@step
def _load(block: Block, baskets: Baskets, lanes: Int64s, column_of: Int32s) -> None:
    for lane in range(len(lanes)):
        for line in range(np.uint64(baskets.starts[lanes[lane]]), np.uint64(baskets.starts[lanes[lane] + 1])):
            column = np.uint32(column_of[np.uint32(baskets.items[line])])
            block.present[column] |= 1 << lane
            block.values[column, lane] = baskets.values[line]


@step
def _count_rows(block: Block, starts: Int64s, columns: NDArray[np.uint32], result: Tally) -> None:
    for row in range(len(starts) - 1):
        low, high = np.uint64(starts[row]), np.uint64(starts[row + 1])
        holders = -1
        for n in range(low, high):
            holders &= block.present[columns[n]]
            if not holders:
                break
        if not holders:
            continue
        for n in range(low, high):
            block.covered[columns[n]] |= holders
        result.baskets[row] += count_bits(holders)  # type: ignore[call-arg]
        largest = result.largest[row]
        if count_bits(holders) > _CROWDED:  # type: ignore[call-arg]
            for lane in range(LANES):
                block.mask[lane], block.sums[lane] = -(holders >> lane & 1), 0
            for n in range(low, high):
                part, values = 0, block.values[columns[n]]
                for lane in range(LANES):
                    part += values[lane] & block.mask[lane]
                    block.sums[lane] += values[lane]
                result.parts[n] += part
            for lane in range(LANES):
                largest = max(largest, block.sums[lane] if block.mask[lane] else NO_BASKET)
        else:
            while holders:
                at, total = np.uint64(lowest_bit(holders)), 0
                holders &= holders - 1
                for n in range(low, high):
                    result.parts[n] += block.values[columns[n], at]
                    total += block.values[columns[n], at]
                largest = max(largest, total)
        result.largest[row] = largest


@step
def _cover(block: Block, lanes: Int64s, covered: Int64s) -> None:
    """Add up each lane's covered lines, and clear the block."""
    block.sums[:] = 0
    for column in range(len(block.present)):
        holders = block.covered[column]
        block.present[column] = block.covered[column] = 0
        while holders:
            lane = np.uint64(lowest_bit(holders))
            holders &= holders - 1
            block.sums[lane] += block.values[column, lane]
    for n in range(len(lanes)):
        covered[lanes[n]] = block.sums[n]
