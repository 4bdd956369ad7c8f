"""The arrays that the closure engine's kernels share.

A node of the search tree has a *head*, the items common to its baskets, and *entries*, the items that may join them.
Its *table* has a row for each basket, or for each group of baskets with the same entries. A row is the head's values
followed by a line for each entry that it holds, by ascending entry number, and entry 0 is the commonest item.
An entry's child takes the entry's item and may only add entries with lower numbers, so every itemset has one place.
"""

from typing import NamedTuple, Self

import numpy as np

from miner.data.baskets import Int32s, Int64s
from miner.kernels.basics import Records, UInt32s, fields

NONE = -1
NEVER = -(2**62)

# `losing` counts the row's baskets with a negative line, and `origin` is the store's row for one of its baskets.
# `shared` has a bit for each of the root's first 64 entries that all of them hold.
# `mask` has a bit for each entry where rows merge; elsewhere in the store it is a wide row's bit.
ROW = fields("start end baskets losing origin", np.uint32, shared=np.int64, mask=np.int64)
# Where an entry occurs. `reach` is the most that any itemset of the entry's subtree can earn in that row.
SPOT = fields("row line", np.uint32, reach=np.int64)
# `source` is the entry's number in the parent node. `bound` is the sum of its spots' reach, and `rows` their number
# in the rows last measured. Its spots are `first` to `stop`; `limit` ends their room, and is 0 if none are wanted.
ENTRY = fields(
    "source rows first stop limit", np.uint32, item=np.int32, child=np.int32, baskets=np.int32, bound=np.int64
)
# The first `fixed` items of the head were chosen on the way to the node; the others came with them, and are optional.
# The entries are `kept` ones, which may have children, then `jumped` ones, which joined the head, then `watched` ones,
# which are left out of the rows. No other item has a bound above `rest_bound` and baskets above `rest_baskets`.
# A node with a `witness`, an item that all its baskets hold and its head lacks, is abandoned.
NODE = fields("head size fixed entries kept jumped watched witness baskets losing rest_bound rest_baskets")
COUNT = fields("reach baskets")
# One level of the depth-first walk. Its table's part of the stack ends at `lines`, `rows` and `spots`.
FRAME = fields("entry next built lines rows spots cramped")
# What a lane has used of its tree, the nodes that it opened and visited, and whether it ran out of room.
USAGE = fields("nodes entries heads opened visited cramped")


class Table(NamedTuple):
    numbers: UInt32s  # by line: the entry; unset beside the head's values
    values: Int64s  # by line
    rows: Records
    spots: Records

    @classmethod
    def create(cls, lines: int, rows: int, spots: int) -> Self:
        return cls(np.empty(lines, np.uint32), np.empty(lines, np.int64), np.empty(rows, ROW), np.empty(spots, SPOT))


class Tree(NamedTuple):
    nodes: Records
    entries: Records
    items: Int32s  # the heads
    parts: Int64s  # what each item of a head earns in the node's baskets

    @classmethod
    def create(cls, size: int) -> Self:
        heads = np.empty(2 * size, np.int32), np.empty(2 * size, np.int64)
        return cls(np.empty(size // 4, NODE), np.empty(size, ENTRY), *heads)


class Scratch(NamedTuple):
    """Between steps, `counts` and `places` are all zero."""

    counts: Records  # by the parent's entry
    places: Int32s  # by the parent's entry: one more than its number in the child, or minus its place in the head
    touched: UInt32s
    order: Int32s
    keys: Int64s
    slots: UInt32s  # a hash table of rows

    @classmethod
    def create(cls, entries: int, rows: int) -> Self:
        lists = np.empty(entries + 1, np.uint32), np.empty(entries, np.int32), np.empty(entries, np.int64)
        slots = np.empty(4 << rows.bit_length(), np.uint32)
        return cls(np.zeros(entries, COUNT), np.zeros(entries, np.int32), *lists, slots)


class Lane(NamedTuple):
    """What one thread works with."""

    number: int
    stack: Table
    tree: Tree
    scratch: Scratch
    frames: Records
    usage: Records


class Rules(NamedTuple):
    """How the goal and the data shape the search."""

    min_items: int
    max_items: int
    min_baskets: int
    closed: bool
    limited: bool  # max_items can bind
    abandons: bool  # an itemset that no losing basket holds is left to its closure, which is worth no less
    merges: bool
    keeps: bool  # the tree outlives the search


# The rows `first` to `stop` are in the window, and row 0 is the stream's basket `base`. `lines` and `spots` are used.
# A row of at least `wide` lines has a bit in `Store.holders`.
STORE = fields("first stop lines spots base wide")


class Store(NamedTuple):
    """The root: the window's baskets as a table. The root's head is the required items."""

    table: Table
    root: Tree  # one node, whose entries are all the items
    rank_of: Int32s  # by item: its entry, or NONE for a new item, or less for one that is left out
    holders: Int64s  # by entry: the bits of the wide rows that hold it
    owners: Int32s  # by entry: the lane whose tree has the child
    state: Records
