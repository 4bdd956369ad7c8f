"""When the closure engine follows a slide and when it starts afresh, and the thresholds that it tries."""

import numpy as np

from miner.data.baskets import Baskets
from miner.engines.closure.layout import Rules, Store
from miner.engines.closure.memory import ThreadMemory
from miner.engines.closure.search import search
from miner.engines.closure.shared import SharedState, losing_baskets, offer_singles
from miner.engines.closure.slide import push
from miner.engines.closure.store import append, build_store, evict, store_bytes
from miner.kernels.heap import TopKHeap
from miner.kernels.spec import MAX_BYTES, Itemsets, SearchSpec
from miner.kernels.subsets import SubsetSearch
from miner.mining.budget import Budget
from miner.mining.threads import ThreadPool
from miner.mining.window import SlidingWindow
from miner.query import Query
from miner.results.window import SearchStats

# A search starts from a guess a little under the last threshold. After a miss it steps down, ever further.
_LOWEST_GUESS, _HIGHEST_GUESS = 0.85, 0.95
# On a short window, a kept tree pays only for sparse baskets, and its store takes three times the memory.
_MIN_BATCHES, _MAX_DENSITY, _MAX_LINES = 4, 0.05, 2_000_000
# Opening a node costs about as much as storing this many lines.
_LINES_PER_NODE = 50
_MAX_BACKOFF = 64


class ClosureEngine:
    """All the work happens in `search`, where the spec is known. No choice made here changes the answer."""

    def __init__(self, query: Query, window: SlidingWindow, budget: Budget) -> None:
        self._window, self._budget, self._pool = window, budget, ThreadPool(query.threads)
        self._memory = ThreadMemory(self._pool, budget)
        self._store: Store | None = None
        self._last: tuple[Rules, int] | None = None  # the store's rules, and the number of items it excludes
        self._subsets: SubsetSearch | None = None
        self._last_threshold = 0
        self._slides = 0
        # Windows for which no tree is kept. On dense data, the first shows whether one would pay.
        self._backoff, self._next_backoff = int(not self._is_sparse()), 0

    def slide(self, added: Baskets, evicted: Baskets | None) -> None:
        self._slides += 1

    def structure(self, max_nodes: int) -> None:
        return None

    def search(self, spec: SearchSpec) -> tuple[Itemsets, SearchStats]:
        window, rules = self._window, self._rules_for(spec)
        setting = rules, int(np.count_nonzero(spec.excluded))
        followed = setting == self._last and self._slides == 1 and self._follow(rules)
        if not followed:
            self._store = None
        self._last, self._slides, self._backoff = setting, 0, max(self._backoff - 1, 0)

        stats, step = SearchStats(), _LOWEST_GUESS
        guess = int(self._last_threshold * min(max(1 - 1 / window.capacity, _LOWEST_GUESS), _HIGHEST_GUESS))
        subsets = self._subset_search_for(spec)
        while True:
            heap = TopKHeap.create(spec, window.longest, self._budget, guess)
            if spec.min_items == 1 and not spec.closed and not len(spec.required):
                offer_singles(heap, spec, window.item_counts, window.item_values)
            stats.thresholds["start"] = heap.threshold
            shared = SharedState(spec, heap, subsets, np.zeros(1, np.int32), window.view(), window.passed)
            self._search(shared, rules, stats)
            found = heap.itemsets(spec)
            if len(found.utilities) == spec.k or guess <= spec.floor:
                break
            guess, step = int(guess * step), step * step
        self._last_threshold = int(found.utilities[-1]) if len(found.utilities) == spec.k else 0
        if followed and 2 * stats.candidates > max(stats.tree_nodes, 2 * window.lines // _LINES_PER_NODE):
            self._back_off()
        elif followed:
            self._next_backoff = 0
        elif self._store is None and self._memory.total("depths") > stats.tree_nodes * window.capacity**0.5:
            # A deep tree is dear to keep: it cannot be pruned by conflicts, and a node reopens with all above it.
            self._backoff = max(self._backoff, 1)
        return found, stats

    def _rules_for(self, spec: SearchSpec) -> Rules:
        window = self._window
        limited, losses = spec.max_items < window.longest, window.losses > 0
        affordable = 2 * store_bytes(window, keeps=True) < min(int(self._budget.signal[MAX_BYTES]), 2**33)
        pays = window.follows or (window.capacity >= _MIN_BATCHES and window.lines <= _MAX_LINES and self._is_sparse())
        keeps = affordable and pays and not self._backoff
        return Rules(
            min_items=spec.min_items,
            max_items=spec.max_items,
            min_baskets=spec.min_baskets,
            closed=spec.closed,
            limited=limited,
            abandons=spec.closed or not limited,
            # A merged row's bound is then less than its baskets' together, which is what a slide subtracts.
            merges=not (keeps and (limited or losses)),
            keeps=keeps,
        )

    def _subset_search_for(self, spec: SearchSpec) -> SubsetSearch:
        window = self._window
        if self._subsets is None or len(self._subsets.items) < window.longest:
            self._subsets = SubsetSearch.create(spec, 2 * window.longest, self._budget, losses=True)
        if not window.losses:
            return self._subsets
        return self._subsets._replace(baskets=window.view(), losing=losing_baskets(window.view()))

    def _is_sparse(self) -> bool:
        window = self._window
        return bool(window.lines < _MAX_DENSITY * window.size * np.count_nonzero(window.item_counts))

    def _back_off(self) -> None:
        self._backoff = self._next_backoff = min(2 * self._next_backoff + self._window.capacity, _MAX_BACKOFF)
        self._store = None

    def _follow(self, rules: Rules) -> bool:
        """Slide the store and the kept trees. False means that they must be made again."""
        store, window, memory = self._store, self._window, self._memory
        if store is None or window.items > len(store.rank_of) or not memory.suit(store, window.longest):
            return False
        _, edge, _, _, base, _ = store.state.item()
        if not memory.run(push, store, rules, window.passed - base, -1):
            return False
        evict(store, window.passed - base, rules, memory.all[0].scratch.keys)
        added = window.batches[-1].baskets
        return append(store, added, rules, 0, self._pool) and memory.run(push, store, rules, edge, 1)

    def _search(self, shared: SharedState, rules: Rules, stats: SearchStats) -> None:
        window, memory, store = self._window, self._memory, self._store
        if self._backoff:
            rules = rules._replace(keeps=False)
        fresh = store is None
        if store is None:
            store = build_store(window, shared.spec, rules, shared.heap.threshold, self._pool, self._budget)
            memory.clear(store, window.longest)
        self._store = store if rules.keeps else None
        while not memory.run(search, store, rules, shared, np.zeros(len(store.root.entries), np.int32)):
            # A kept tree fills up with dead nodes. If live ones fill it, it is too large to be worth keeping.
            if fresh and rules.keeps and memory.room > window.lines:
                rules = rules._replace(keeps=False)
                self._back_off()
            elif fresh:
                memory.room *= 4
            memory.clear(store, window.longest)
            fresh = True
        self._budget.check()
        stats.candidates += memory.total("opened")
        stats.tree_nodes = memory.total("visited")
