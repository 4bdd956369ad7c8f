"""When the closure engine follows a slide and when it starts afresh, and the thresholds that it tries."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from miner.baskets import Baskets
from miner.budget import MAX_BYTES, OUT_OF_MEMORY, STOP, Budget
from miner.engines.closure.answer import Answer, offer_singles
from miner.engines.closure.layout import FRAME, NONE, USAGE, Lane, Rules, Scratch, Store, Table, Tree
from miner.engines.closure.search import search
from miner.engines.closure.slide import push
from miner.engines.closure.store import append, build_store, evict
from miner.goal import Found, Goal
from miner.kernels.descent import Descent
from miner.kernels.pool import Pool
from miner.query import Query
from miner.results import Effort
from miner.window import Window

# The first threshold tried, as a share of the last window's. Each miss squares the step down.
_GUESS_AFTER_SLIDE, _GUESS_AFRESH, _FIRST_STEP_DOWN = 0.95, 0.85, 0.85
_MIN_ROOM = 1 << 16
_BYTES_PER_ROOM = 120


class ClosureEngine:
    """All the work happens in `search`, where the goal is known."""

    def __init__(self, query: Query, window: Window, budget: Budget) -> None:
        self._window, self._budget, self._threads = window, budget, query.threads
        self._executor = ThreadPoolExecutor(query.threads - 1) if query.threads > 1 else None
        self._store: Store | None = None
        self._rules: Rules | None = None
        self._goal: Goal | None = None
        self._lanes: list[Lane] = []
        self._slides: list[Baskets] = []
        self._room = _MIN_ROOM
        self._last_threshold = 0

    def slide(self, added: Baskets, evicted: Baskets | None) -> None:
        self._slides = [*self._slides[-1:], added]

    def structure(self, max_nodes: int) -> None:
        return None

    def search(self, goal: Goal) -> tuple[Found, Effort]:
        window, rules = self._window, self._rules_for(goal)
        if not (rules == self._rules and len(self._slides) == 1 and self._follow(self._slides[0], goal, rules)):
            self._store = None
        self._rules, self._goal, self._slides = rules, goal, []

        effort, step = Effort(), _FIRST_STEP_DOWN
        guess = int(self._last_threshold * (_GUESS_AFTER_SLIDE if rules.keeps else _GUESS_AFRESH))
        descent = Descent.create(goal, window.longest, self._budget)
        while True:
            pool = Pool.create(goal._replace(floor=max(goal.floor, guess)), window.longest, self._budget)
            if goal.min_items == 1 and not goal.closed and not len(goal.required):
                offer_singles(pool, goal, window.item_counts, window.item_values)
            effort.thresholds["start"] = pool.threshold
            self._search(
                Answer(goal, pool, descent, np.zeros(1, np.int32), window.view(), window.passed), rules, effort
            )
            found = pool.found(goal)
            if len(found.utilities) == goal.k or guess <= goal.floor:
                break
            guess, step = int(guess * step), step * step
        self._last_threshold = int(found.utilities[-1]) if len(found.utilities) == goal.k else 0
        return found, effort

    def _rules_for(self, goal: Goal) -> Rules:
        window = self._window
        limited, losses = goal.max_items < window.longest, window.losses > 0
        return Rules(
            min_items=goal.min_items,
            max_items=goal.max_items,
            min_baskets=goal.min_baskets,
            closed=goal.closed,
            limited=limited,
            abandons=goal.closed or not (limited or losses),
            # A merged row's reach is then less than its baskets' together, which a slide would subtract.
            merges=not (window.follows and (limited or losses)),
            keeps=window.follows,
        )

    def _follow(self, added: Baskets, goal: Goal, rules: Rules) -> bool:
        """Slide the store and the kept trees. False means that they must be made again."""
        store, window, last = self._store, self._window, self._goal
        if store is None or last is None or window.items > len(store.rank_of):
            return False
        if goal.excluded is not last.excluded and np.count_nonzero(goal.excluded) != np.count_nonzero(last.excluded):
            return False
        edge = int(store.state["stop"][0])
        leaving = int(store.baskets[:edge].searchsorted(window.passed))
        self._on_lanes(push, store, rules, leaving, -1)
        evict(store, leaving, rules, self._lanes[0].scratch.keys)
        if not append(store, added, window.passed + window.size - added.size, rules, 0):
            return False
        if not self._has_lanes_for(store):
            return False
        self._on_lanes(push, store, rules, edge, 1)
        return not self._cramped()

    def _search(self, answer: Answer, rules: Rules, effort: Effort) -> None:
        store, fresh = self._store, self._store is None
        if store is None:
            store = build_store(self._window, answer.goal, rules, answer.pool.threshold)
            self._clear_trees(store)
        self._store = store if rules.keeps else None
        while True:
            self._on_lanes(search, store, rules, answer, np.zeros(store.state["ranks"][0], np.int32))
            self._budget.check()
            for lane in self._lanes:
                *_, opened, visited, _ = lane.usage[0].item()
                effort.candidates, effort.tree_nodes = effort.candidates + opened, effort.tree_nodes + visited
                lane.usage["opened"] = lane.usage["visited"] = 0
            if not self._cramped():
                return
            # A kept tree fills up with dead nodes. If live ones fill it, it is too large to be worth keeping.
            if fresh and rules.keeps and self._room > 16 * len(store.table.values):
                rules, self._store = rules._replace(keeps=False), None
            elif fresh:
                self._room *= 4
            self._clear_trees(store)
            fresh = True

    def _clear_trees(self, store: Store) -> None:
        store.root.entries["child"] = NONE
        self._room = max(self._room, int(store.state["lines"][0]) // 2)
        if self._threads * self._room * _BYTES_PER_ROOM > self._budget.signal[MAX_BYTES]:
            self._room = _MIN_ROOM
            self._budget.signal[STOP] = OUT_OF_MEMORY
            self._budget.check()
        if not (self._has_lanes_for(store) and len(self._lanes[0].tree.entries) == self._room):
            room, entries = self._room, 2 * max(len(store.root.entries), self._window.longest) + 2
            self._lanes = [
                Lane(
                    number,
                    Table.create(room, room // 2, room),
                    Tree.create(room),
                    Scratch.create(entries, 2 * len(store.table.rows)),
                    np.zeros(2 * self._window.longest + 2, FRAME),
                    np.zeros(1, USAGE),
                )
                for number in range(self._threads)
            ]
        for lane in self._lanes:
            lane.usage[0] = 0

    def _has_lanes_for(self, store: Store) -> bool:
        if not self._lanes:
            return False
        scratch, longest = self._lanes[0].scratch, self._window.longest
        return (
            len(scratch.keys) > max(len(store.root.entries), longest)
            and len(scratch.slots) >= 4 * len(store.table.rows)
            and len(self._lanes[0].frames) >= longest + 2
        )

    def _cramped(self) -> bool:
        return any(lane.usage["cramped"][0] for lane in self._lanes)

    def _on_lanes(self, work: Callable[..., None], store: Store, *arguments: Any) -> None:
        executor, (first, *others) = self._executor, self._lanes
        running = [executor.submit(work, store, lane, *arguments) for lane in others] if executor else []
        work(store, first, *arguments)
        for each in running:
            each.result()
