"""An engine's index for one window, built without the search, which can cost far more."""

from collections.abc import Sequence

from miner.baskets import Batch
from miner.budget import Budget
from miner.catalog import Catalog
from miner.driver import warm_up
from miner.engines import engine_for
from miner.engines.protocol import Structure
from miner.query import Query
from miner.window import Window


def structure_of(batches: Sequence[Batch], query: Query, catalog: Catalog, max_nodes: int) -> Structure | None:
    """Raises OverBudget past the query's budget, and QueryError if the engine cannot hold these baskets."""
    window, budget = Window(len(batches)), Budget(query)
    for batch in batches:
        window.push(batch, len(catalog))
    engine_type = engine_for(query, has_losses=window.losses > 0).load()
    warm_up(query.engine)
    with budget:
        engine = engine_type(query, window, budget)
        for batch in window.batches:
            engine.slide(batch.baskets, None)
            budget.check()
        return engine.structure(max_nodes)
