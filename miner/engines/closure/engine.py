"""When the closure engine follows a slide and when it starts afresh, and the thresholds that it tries."""

import numpy as np

from miner.data.baskets import Baskets
from miner.engines.closure.answer import Answer, losing_baskets, offer_singles
from miner.engines.closure.lanes import Lanes
from miner.engines.closure.layout import Rules, Store
from miner.engines.closure.search import search
from miner.engines.closure.slide import push
from miner.engines.closure.store import append, build_store, evict, store_bytes
from miner.kernels.heap import Pool
from miner.kernels.spec import MAX_BYTES, Found, Goal
from miner.kernels.subsets import Descent
from miner.mining.budget import Budget
from miner.mining.threads import Crew
from miner.mining.window import Window
from miner.query import Query
from miner.results.window import Effort

# A search starts from a guess a little under the last threshold. After a miss it steps down, ever further.
_LOWEST_GUESS, _HIGHEST_GUESS = 0.85, 0.95
# On a short window, a kept tree pays only for sparse baskets, and its store takes three times the memory.
_MIN_BATCHES, _MAX_DENSITY, _MAX_LINES = 4, 0.05, 2_000_000
# Opening a node costs about as much as storing this many lines.
_LINES_PER_NODE = 50
_MAX_REST = 64


class ClosureEngine:
    """All the work happens in `search`, where the goal is known. No choice made here changes the answer."""

    def __init__(self, query: Query, window: Window, budget: Budget) -> None:
        self._window, self._budget, self._crew = window, budget, Crew(query.threads)
        self._lanes = Lanes(self._crew, budget)
        self._store: Store | None = None
        self._last: tuple[Rules, int] | None = None  # the store's rules, and the number of items it excludes
        self._descent: Descent | None = None
        self._last_threshold = 0
        self._slides = 0
        self._resting = self._next_rest = 0  # windows for which no tree is kept, after one that did not pay

    def slide(self, added: Baskets, evicted: Baskets | None) -> None:
        self._slides += 1

    def structure(self, max_nodes: int) -> None:
        return None

    def search(self, goal: Goal) -> tuple[Found, Effort]:
        window, rules = self._window, self._rules_for(goal)
        setting = rules, int(np.count_nonzero(goal.excluded))
        followed = setting == self._last and self._slides == 1 and self._follow(rules)
        if not followed:
            self._store = None
        self._last, self._slides, self._resting = setting, 0, max(self._resting - 1, 0)

        effort, step = Effort(), _LOWEST_GUESS
        guess = int(self._last_threshold * min(max(1 - 1 / window.capacity, _LOWEST_GUESS), _HIGHEST_GUESS))
        descent = self._descent_for(goal)
        while True:
            pool = Pool.create(goal, window.longest, self._budget, guess)
            if goal.min_items == 1 and not goal.closed and not len(goal.required):
                offer_singles(pool, goal, window.item_counts, window.item_values)
            effort.thresholds["start"] = pool.threshold
            answer = Answer(goal, pool, descent, np.zeros(1, np.int32), window.view(), window.passed)
            self._search(answer, rules, effort)
            found = pool.found(goal)
            if len(found.utilities) == goal.k or guess <= goal.floor:
                break
            guess, step = int(guess * step), step * step
        self._last_threshold = int(found.utilities[-1]) if len(found.utilities) == goal.k else 0
        if followed and 2 * effort.candidates > max(effort.tree_nodes, 2 * window.lines // _LINES_PER_NODE):
            self._rest()
        elif followed:
            self._next_rest = 0
        return found, effort

    def _rules_for(self, goal: Goal) -> Rules:
        window = self._window
        limited, losses = goal.max_items < window.longest, window.losses > 0
        affordable = 2 * store_bytes(window, keeps=True) < min(int(self._budget.signal[MAX_BYTES]), 2**33)
        keeps = affordable and not self._resting and (window.follows or self._is_small_and_sparse())
        return Rules(
            min_items=goal.min_items,
            max_items=goal.max_items,
            min_baskets=goal.min_baskets,
            closed=goal.closed,
            limited=limited,
            abandons=goal.closed or not limited,
            # A merged row's reach is then less than its baskets' together, which is what a slide subtracts.
            merges=not (keeps and (limited or losses)),
            keeps=keeps,
        )

    def _descent_for(self, goal: Goal) -> Descent:
        window = self._window
        if self._descent is None or len(self._descent.items) < window.longest:
            self._descent = Descent.create(goal, 2 * window.longest, self._budget, losses=True)
        if not window.losses:
            return self._descent
        return self._descent._replace(baskets=window.view(), losing=losing_baskets(window.view()))

    def _is_small_and_sparse(self) -> bool:
        window = self._window
        if window.capacity < _MIN_BATCHES or window.lines > _MAX_LINES:
            return False
        return bool(window.lines < _MAX_DENSITY * window.size * np.count_nonzero(window.item_counts))

    def _rest(self) -> None:
        self._resting = self._next_rest = min(2 * self._next_rest + self._window.capacity, _MAX_REST)
        self._store = None

    def _follow(self, rules: Rules) -> bool:
        """Slide the store and the kept trees. False means that they must be made again."""
        store, window, lanes = self._store, self._window, self._lanes
        if store is None or window.items > len(store.rank_of) or not lanes.suit(store, window.longest):
            return False
        _, edge, _, _, base, _ = store.state.item()
        if not lanes.run(push, store, rules, window.passed - base, -1):
            return False
        evict(store, window.passed - base, rules, lanes.all[0].scratch.keys)
        added = window.batches[-1].baskets
        return append(store, added, rules, 0, self._crew) and lanes.run(push, store, rules, edge, 1)

    def _search(self, answer: Answer, rules: Rules, effort: Effort) -> None:
        window, lanes, store = self._window, self._lanes, self._store
        if self._resting:
            rules = rules._replace(keeps=False)
        fresh = store is None
        if store is None:
            store = build_store(window, answer.goal, rules, answer.pool.threshold, self._crew, self._budget)
            lanes.clear(store, window.longest)
        self._store = store if rules.keeps else None
        while not lanes.run(search, store, rules, answer, np.zeros(len(store.root.entries), np.int32)):
            # A kept tree fills up with dead nodes. If live ones fill it, it is too large to be worth keeping.
            if fresh and rules.keeps and lanes.room > window.lines:
                rules = rules._replace(keeps=False)
                self._rest()
            elif fresh:
                lanes.room *= 4
            lanes.clear(store, window.longest)
            fresh = True
        self._budget.check()
        counts = [lane.usage.item()[3:5] for lane in lanes.all]
        effort.candidates += sum(opened for opened, _ in counts)
        effort.tree_nodes = sum(visited for _, visited in counts)
