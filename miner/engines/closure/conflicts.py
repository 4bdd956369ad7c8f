"""A tighter bound than the subtree utility, which counts every entry's value and every row as if all could be had.

A row that lacks an entry is in *conflict* with it: an itemset either leaves the entry out and loses what the entry
gains, or takes it and loses the row. So the smaller of the two is lost either way, and comes off the bound. No value
may be counted in two conflicts, so each is taken off what is left of both sides, in one greedy pass.
"""

from miner.data.baskets import Int64s
from miner.engines.closure.layout import Projection
from miner.kernels.basics import Records, signed, unsigned
from miner.kernels.intrinsics import lowest_bit
from miner.kernels.jit import step


@step
def falls_short(parent: Projection, occurrences: Records, head: int, is_root: bool, least: int, gains: Int64s) -> bool:
    """Whether no itemset of an entry's subtree can earn `least`. `gains` is scratch for the entries before it."""
    gains[:] = gaining = left = 0
    slack = -least
    for occurrence in occurrences:
        gained = 0
        for line in range(unsigned(parent.rows[occurrence.row].start + head), unsigned(occurrence.line)):
            gains[parent.numbers[line]] += max(parent.values[line], 0)
            gained += max(parent.values[line], 0)
        slack, left = slack + max(occurrence.bound, gained), left + gained
    for number in range(len(gains)):
        gaining |= signed(gains[number] > 0) << number

    for occurrence in occurrences:
        row = parent.rows[occurrence.row]
        lacking = ~(row.shared if is_root else row.mask)
        if not 0 <= slack < left:
            break
        if not gaining & lacking:
            continue
        # The row stakes its head, and whatever of its lines no other conflict has taken from their entries.
        gained = moved = 0
        for line in range(unsigned(row.start + head), unsigned(occurrence.line)):
            gain = max(parent.values[line], 0)
            part = min(gain, gains[parent.numbers[line]])
            gains[parent.numbers[line]] -= part
            gained, moved = gained + gain, moved + part
        stake, left = max(occurrence.bound - gained, 0) + moved, left - moved
        while stake and gaining & lacking:
            lacked = lowest_bit(gaining & lacking)
            lost = min(stake, gains[lacked])
            stake, gains[lacked], slack, left = stake - lost, gains[lacked] - lost, slack - lost, left - lost
            gaining ^= signed(gains[lacked] == 0) << lacked
    return slack < 0
