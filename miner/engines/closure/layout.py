"""The arrays that the closure engine's kernels share.

A node of the search tree has a *head*, the items common to its baskets, and *entries*, the items that may extend it.
Its *projection* is the papers' projected database, with a row for each basket or group of baskets with the same
entries. A row is the head's values, then a line for each entry that it holds, by ascending entry number. Entry 0 has
the highest TWU. A child takes its entry's item and may only add entries with lower numbers, so every itemset has one
place. docs/closure-engine.md has a worked example.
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
# A line where an entry occurs. `bound` is the most that any itemset of the entry's subtree can earn in that row.
OCCURRENCE = fields("row line", np.uint32, bound=np.int64)
# `source` is the entry's number in the parent node. `bound` sums those of its occurrences (EFIM's subtree utility),
# and `rows` is their number in the rows last measured. They are listed from `first` to `stop`; `limit` ends their
# room, and is 0 if none are wanted.
ENTRY = fields(
    "source rows first stop limit", np.uint32, item=np.int32, child=np.int32, baskets=np.int32, bound=np.int64
)
# The first `fixed` items of the head were chosen on the way to the node; the others came with them, and are optional.
# The entries are `kept` ones, which may have children; then `perfect` extensions, which every basket holds and which
# joined the head; then `watched` ones, which are left out of the rows. No other item has a bound above `rest_bound`
# and baskets above `rest_baskets`. A `witness` is a backward extension: an item of another branch that all the node's
# baskets hold. A node that has one is abandoned.
NODE = fields("head size fixed entries kept perfect watched witness baskets losing rest_bound rest_baskets")
COUNT = fields("bound baskets")
# One level of the depth-first walk. Its table's part of the stack ends at `lines`, `rows` and `occurrences`.
FRAME = fields("entry next built lines rows occurrences overflow")
# What a thread has used of its tree, the nodes that it opened and visited, the sum of the visited ones' depths, and
# whether it ran out of room.
USAGE = fields("nodes entries heads opened visited depths overflow")


class Projection(NamedTuple):
    numbers: UInt32s  # by line: the entry; unset beside the head's values
    values: Int64s  # by line
    rows: Records
    occurrences: Records

    @classmethod
    def create(cls, lines: int, rows: int, occurrences: int) -> Self:
        return cls(
            np.empty(lines, np.uint32),
            np.empty(lines, np.int64),
            np.empty(rows, ROW),
            np.empty(occurrences, OCCURRENCE),
        )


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


class ThreadState(NamedTuple):
    """What one thread works with."""

    number: int
    stack: Projection
    tree: Tree
    scratch: Scratch
    frames: Records
    usage: Records


class Rules(NamedTuple):
    """How the query and the data shape the search."""

    min_items: int
    max_items: int
    min_baskets: int
    closed: bool
    limited: bool  # max_items can bind
    abandons: bool  # an itemset that no losing basket holds is left to its closure, which is worth no less
    merges: bool
    keeps: bool  # the tree outlives the search


# The rows `first` to `stop` are in the window, and row 0 is the stream's basket `base`. `lines` and `occurrences`
# count those in use. A row of at least `wide` lines has a bit in `Store.holders`.
STORE = fields("first stop lines occurrences base wide")


class Store(NamedTuple):
    """The root: the window's baskets as a table. The root's head is the required items."""

    table: Projection
    root: Tree  # one node, whose entries are all the items
    rank_of: Int32s  # by item: its entry, or NONE for a new item, or less for one that is left out
    holders: Int64s  # by entry: the bits of the wide rows that hold it
    owners: Int32s  # by entry: the thread whose tree has the child
    state: Records
