"""A tighter bound than the subtree utility, which counts every entry's value and every row as if all could be had.

A row that lacks an entry is in *conflict* with it: an itemset either leaves the entry out and loses what the entry
gains, or takes it and loses the row. So the smaller of the two is lost either way, and comes off the bound. No value
may be counted in two conflicts, so each is taken off what is left of both sides, in one greedy pass.
"""

from miner.data.baskets import Int64s
from miner.engines.closure.layout import Projection
from miner.kernels.basics import Record, Records, signed, unsigned
from miner.kernels.intrinsics import lowest_bit
from miner.kernels.jit import step


@step
def tighten(table: Projection, first: int, stop: int, node: Record, entries: Records, least: int, gains: Int64s) -> int:
    """Lower the entries' bounds, and return how many fall under `least`. The rows must have masks."""
    gains[: node.kept] = base = gaining = 0
    for n in range(first, stop):
        row = table.rows[n]
        for line in range(unsigned(row.start + node.size), unsigned(row.end)):
            gains[table.numbers[line]] += max(table.values[line], 0)
    for number in range(node.kept):
        gaining |= signed(gains[number] > 0) << number

    # Throughout, no itemset is worth more than `base` and the `gains` of its entries.
    for n in range(first, stop):
        row, stake = table.rows[n], 0
        lines = unsigned(row.start + node.size)
        for line in range(unsigned(row.start), lines):
            stake += max(table.values[line], 0)
        for line in range(lines, unsigned(row.end) if gaining & ~row.mask else lines):
            moved = min(gains[table.numbers[line]], max(table.values[line], 0))
            gains[table.numbers[line]] -= moved
            stake += moved
        base += stake
        while stake and gaining & ~row.mask:
            lacked = lowest_bit(gaining & ~row.mask)
            lost = min(stake, gains[lacked])
            stake, gains[lacked] = stake - lost, gains[lacked] - lost
            gaining ^= signed(gains[lacked] == 0) << lacked

    pruned = 0
    for number in range(node.kept):
        base += gains[number]
        pruned += base < least <= entries[number].bound
        entries[number].bound = min(entries[number].bound, base)
    return pruned
