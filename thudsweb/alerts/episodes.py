"""A promotion or a stock-out shows in many windows and many bundles, and again when it ends. It is reported once."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from math import sqrt
from typing import Any

from django.http import Http404

from miner.analysis.drilldown import Bundle
from miner.errors import QueryError
from thudsweb.explore.stored import StoredWindow

# After this many windows at its new level, a bundle's return is news again.
MEMORY = 30
_STANDARD_ERRORS = 3


@dataclass
class Episode:
    """`baseline` is the window that it was first set against, and `latest` the last in which it showed."""

    items: list[str]
    rose: bool
    baseline: int
    latest: int
    ended: bool = False


class Episodes:
    def __init__(self, stored: Iterable[dict[str, Any]], width: int) -> None:
        self._all, self._width = [Episode(**each) for each in stored], width

    def to_json(self, index: int) -> list[dict[str, Any]]:
        return [asdict(each) for each in self._recent(index)]

    def begins(self, window: StoredWindow, items: Sequence[str], rose: bool, drivers: Sequence[str] = ()) -> bool:
        """Whether this move is news. If so it is remembered; if not, it continues or ends an earlier one."""
        index = window.index
        related = [each for each in self._recent(index) if set(drivers or items) & set(each.items)]
        for episode in related:
            if episode.rose == rose and not episode.ended and index - episode.latest <= self._width + 1:
                episode.latest = index
                # A move shows in more of its items as the window slides over its start. Later ones only ride along.
                if index - episode.baseline < 3 * self._width:
                    episode.items = sorted({*episode.items, *items})
                return False
        for episode in related:
            if episode.rose != rose and not _is_past(window, episode.baseline, items, rose):
                episode.ended |= index - episode.baseline >= 2 * self._width
                return False
        self._all.append(Episode(list(items), rose, index - self._width, index))
        return True

    def _recent(self, index: int) -> list[Episode]:
        return [each for each in self._all if 0 <= index - each.latest <= MEMORY + self._width]


def _is_past(window: StoredWindow, baseline: int, items: Sequence[str], rose: bool) -> bool:
    """Whether the items have gone clearly further than back to where they were. In doubt, they have."""
    try:
        logs = StoredWindow.of(window.run, baseline).log(), window.log()
        then, now = (Bundle(log, items).standing(0, log.baskets.size).baskets for log in logs)
    except (Http404, QueryError):
        return True
    ratio = logs[1].baskets.size / max(logs[0].baskets.size, 1)
    return (now - then * ratio) * (1 if rose else -1) > _STANDARD_ERRORS * sqrt((now + then) * ratio)
