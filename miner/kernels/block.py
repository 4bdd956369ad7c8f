"""A block of baskets turned on its side: a *column* for each item of interest, with a *cell* for each basket."""

from typing import NamedTuple

import numpy as np

from miner.data.baskets import Baskets, Int32s, Int64s
from miner.kernels.basics import UInt32s, unsigned
from miner.kernels.intrinsics import prefetch
from miner.kernels.jit import inlined, kernel

WORD = 64
_AHEAD = 8


class Block(NamedTuple):
    """Column 0 takes the lines of all other items, which spares a branch."""

    words: int  # of bits, in each column
    values: Int64s  # by cell; stale where the basket lacks the item
    present: Int64s  # a bit for each cell
    covered: Int64s  # the same, where some itemset holds the item
    filled: UInt32s  # the present cells, basket after basket
    ends: UInt32s  # by basket, where its cells end in `filled`


@kernel
def new_block(columns: int, words: int) -> Block:
    cells, bits = columns * words * WORD, (np.zeros(columns * words, np.int64), np.zeros(columns * words, np.int64))
    return Block(words, np.empty(cells, np.int64), *bits, np.empty(cells, np.uint32), np.empty(words * WORD, np.uint32))


@inlined
def load(block: Block, baskets: Baskets, taken: Int64s, column_of: Int32s) -> None:
    count, size = unsigned(0), unsigned(WORD * block.words)
    for place, basket in enumerate(taken):
        ahead = baskets.starts[unsigned(taken[unsigned(min(place + _AHEAD, len(taken) - 1))])]
        prefetch(baskets.items, ahead)
        prefetch(baskets.values, ahead)
        for line in range(unsigned(baskets.starts[unsigned(basket)]), unsigned(baskets.starts[unsigned(basket + 1)])):
            column = unsigned(column_of[unsigned(baskets.items[line])])
            cell = column * size + unsigned(place)
            block.values[cell], block.filled[count] = baskets.values[line], cell
            count += unsigned(column > 0)
        block.ends[place] = count
    for cell in block.filled[:count]:
        block.present[unsigned(cell // WORD)] |= 1 << cell % WORD


@inlined
def cover(block: Block, taken: Int64s, running: Int64s, covered: Int64s) -> None:
    """Add up each basket's covered cells, and clear the block. `running` is scratch with room for every cell."""
    total = running[0] = 0
    for n, cell in enumerate(block.filled[: block.ends[len(taken) - 1]]):
        total += block.values[cell] * (block.covered[unsigned(cell // WORD)] >> cell % WORD & 1)
        running[unsigned(n + 1)] = total
    before = 0
    for place, basket in enumerate(taken):
        covered[unsigned(basket)], before = running[block.ends[place]] - before, running[block.ends[place]]
    block.present[:] = 0
    block.covered[:] = 0
