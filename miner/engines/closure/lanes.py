"""The lanes' memory. Kernels never allocate it: one that runs out says so, and is run again with more."""

from collections.abc import Callable
from typing import Any

import numpy as np

from miner.engines.closure.layout import FRAME, NONE, USAGE, Lane, Scratch, Store, Table, Tree
from miner.mining.budget import Budget
from miner.mining.threads import Crew

_MIN_ROOM = 1 << 17
_BYTES_PER_ROOM = 140


class Lanes:
    """One lane a thread. `room` is the size of each lane's stack and tree."""

    def __init__(self, crew: Crew, budget: Budget) -> None:
        self.all: list[Lane] = []
        self.room = _MIN_ROOM
        self._crew, self._budget = crew, budget

    def run(self, work: Callable[..., bool], store: Store, *arguments: Any) -> bool:
        """False if a lane ran out of room, which leaves its tree unusable."""
        return all(self._crew.run(work, [(store, lane, *arguments) for lane in self.all]))

    def suit(self, store: Store, longest: int) -> bool:
        """Whether the scratch arrays are large enough for this store and a basket of this size."""
        if not self.all:
            return False
        scratch, frames = self.all[0].scratch, self.all[0].frames
        entries, rows = max(len(store.root.entries), longest), len(store.table.rows)
        return len(scratch.keys) > entries and len(scratch.slots) >= 4 * rows and len(frames) >= longest + 2

    def clear(self, store: Store, longest: int) -> None:
        """Forget the trees."""
        store.root.entries["child"] = NONE
        if self.room < (wanted := max(len(store.table.values) // 16, 2 * len(store.root.entries))):
            self.room = 2 * wanted
        if self.suit(store, longest) and len(self.all[0].tree.entries) == self.room:
            for lane in self.all:
                lane.usage.fill(0)
            return
        room, entries, self.all = self.room, 2 * max(len(store.root.entries), longest) + 2, []
        if room > _MIN_ROOM:
            self._budget.reserve(self._crew.threads * room * _BYTES_PER_ROOM)
        for number in range(self._crew.threads):
            scratch = Scratch.create(entries, 2 * len(store.table.rows))
            walk = np.zeros(2 * longest + 2, FRAME), np.zeros(1, USAGE)
            self.all.append(Lane(number, Table.create(room, room, room), Tree.create(room), scratch, *walk))
