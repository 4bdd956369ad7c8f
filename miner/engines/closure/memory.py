"""Each thread's working memory. A kernel never allocates: it reports an overflow, and is run again with more."""

from collections.abc import Callable
from typing import Any

import numpy as np

from miner.engines.closure.layout import FRAME, NONE, USAGE, Projection, Scratch, Store, ThreadState, Tree
from miner.mining.budget import Budget
from miner.mining.threads import ThreadPool

_MIN_ROOM = 1 << 17
_BYTES_PER_ROOM = 140


class ThreadMemory:
    """`room` is the size of each thread's stack and tree."""

    def __init__(self, pool: ThreadPool, budget: Budget) -> None:
        self.all: list[ThreadState] = []
        self.room = _MIN_ROOM
        self._pool, self._budget = pool, budget

    def run(self, work: Callable[..., bool], store: Store, *arguments: Any) -> bool:
        """False if a thread ran out of room, which leaves its tree unusable."""
        return all(self._pool.run(work, [(store, thread, *arguments) for thread in self.all]))

    def total(self, counter: str) -> int:
        """One of USAGE's counters, over all threads."""
        return sum(thread.usage[counter].item() for thread in self.all)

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
            for thread in self.all:
                thread.usage.fill(0)
            return
        room, entries, self.all = self.room, 2 * max(len(store.root.entries), longest) + 2, []
        if room > _MIN_ROOM:
            self._budget.reserve(self._pool.threads * room * _BYTES_PER_ROOM)
        for number in range(self._pool.threads):
            scratch = Scratch.create(entries, 2 * len(store.table.rows))
            walk = np.zeros(2 * longest + 2, FRAME), np.zeros(1, USAGE)
            self.all.append(ThreadState(number, Projection.create(room, room, room), Tree.create(room), scratch, *walk))
