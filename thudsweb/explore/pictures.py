"""The HUDS-tree or the lattice of one window, rebuilt from its baskets within fixed bounds."""

import threading
from itertools import pairwise

from django.core.cache import cache

from miner.data.baskets import Batch
from miner.engines import ENGINES
from miner.errors import MinerError, OverBudget
from miner.mining.driver import Driver
from miner.output.structure import Picture, picture
from miner.query import STRATEGIES, Query
from thudsweb.explore import stored
from thudsweb.runs.execution import compiler
from thudsweb.runs.models import Run

KINDS = {"tree": "HUDS-tree", "lattice": "Subset-Lattice"}
SIZES = (40, 100, 300)
MAX_SECONDS, MAX_MEMORY_MB, MAX_NODES = 20, 512, 200_000

# One picture at a time in each web process, so that they cannot crowd out the pages.
_building = threading.Lock()


class Busy(Exception):
    """Another picture is being built."""


def natural_kind(run: Run) -> str:
    return "lattice" if run.query.engine == "lattice" else "tree"


def engine_of(run: Run, kind: str) -> str:
    """A baseline's run shows the baseline's own tree."""
    if kind == "lattice":
        return "lattice"
    return "thuds" if run.query.engine in ("closure", "lattice") else run.query.engine


def name_of(run: Run, kind: str) -> str:
    engine = engine_of(run, kind)
    return KINDS[kind] if engine in ("thuds", "lattice") else f"{ENGINES[engine].title} tree"


def picture_of(run: Run, window: int, kind: str, nodes: int) -> Picture | str:
    """The picture, or the reason why there is none. Either is remembered for a few minutes."""
    key = f"picture:{run.pk}:{run.edition}:{window}:{kind}:{nodes}"
    if (known := cache.get(key)) is None:
        if not _building.acquire(timeout=1):
            raise Busy
        try:
            known = _build(run, window, _query(run, kind), nodes)
        except OverBudget:
            known = (
                f"This window's {KINDS[kind]} is too large to build for a picture, which may take {MAX_SECONDS} s and "
                f"{MAX_MEMORY_MB} MB{f', and {MAX_NODES:,} nodes' * (kind == 'lattice')}. Run again with a smaller "
                "batch or window to see one."
            )
        except MinerError as error:
            known = f"There is no {KINDS[kind]} for this run: {getattr(error, 'reason', error)}."
        finally:
            _building.release()
        cache.set(key, known)
    return known


def _query(run: Run, kind: str) -> Query:
    limits = {"max_seconds": MAX_SECONDS, "max_memory_mb": MAX_MEMORY_MB, "max_nodes": MAX_NODES, "threads": 1}
    estimate = run.query.estimate if kind == "tree" else "prefix"
    engine = {"engine": engine_of(run, kind), "strategies": STRATEGIES, "estimate": estimate, "closed": False}
    return Query.from_dict(run.query.ranked_by("utility").to_dict() | limits | engine | {"chance": False})


def _build(run: Run, window: int, query: Query, nodes: int) -> Picture | str:
    kept = stored.window_range(run, stored.summary_of(run, window), alone=True)
    log, first = kept.log, window - kept.first
    if window not in kept:
        return "The stream no longer keeps this window's baskets. Choose a later window."
    batches = [Batch(log.baskets.slice(*cut)) for cut in pairwise(kept.cuts[first : first + kept.width + 1])]
    if any(batch.baskets.values.min(initial=0) < 0 for batch in batches):
        return "The papers' structures cannot hold negative values, and this window has some."
    compiler.load(query.engine)
    structure = Driver(query, log.catalog, log.scale).structure(batches, nodes)
    return picture(structure, log.catalog, log.scale) if structure else "This engine keeps nothing to draw."
