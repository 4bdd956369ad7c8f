"""The simulated shop's calendar. It opens on Monday 6 January 2025, and trades evenly from 08:00 to 18:00."""

from miner.data.baskets import Int64s
from miner.data.spans import DAY
from miner.simulate.scenarios import BASKETS_A_DAY

OPENING = 20_094 * DAY + 8 * 3_600
_GAP = 10 * 3_600 // BASKETS_A_DAY


def time_of(position: Int64s) -> Int64s:
    return OPENING + position // BASKETS_A_DAY * DAY + position % BASKETS_A_DAY * _GAP


def position_at(seconds: int) -> int:
    """The first basket at or after this time."""
    day, into = divmod(max(seconds - OPENING, 0), DAY)
    return day * BASKETS_A_DAY + min(-(-into // _GAP), BASKETS_A_DAY)
