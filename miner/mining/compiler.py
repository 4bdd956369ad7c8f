"""Compiles kernels once a machine, in child processes: numba uses one core, and holds the GIL while it does.

A *job* compiles some kernels into the cache by running them on a tiny input. Importing this does not load numba.
"""

import gc
import hashlib
import os
import subprocess
import sys
from functools import cache
from importlib.metadata import version
from pathlib import Path

from miner.engines import engine_for, engine_module
from miner.kernels.cache import ROOT, cache_folder

# CHANCE is the part of "excess" that scores given bundles, without the search for them.
CHANCE, COMPARE, _STATISTICS = "chance", "compare", "statistics"
_MODULES = {
    CHANCE: "miner.analysis.affinity",
    COMPARE: "miner.analysis.comparison.two_sides",
    _STATISTICS: "miner.analysis.statistics",
}
_SEARCHING, _STORING = "searching", "storing"

_children: dict[Path, "subprocess.Popen[bytes]"] = {}


def is_compiled(kernels: str) -> bool:
    """Whether the cache has an engine, "excess", "chance" or "compare" for this source and this processor."""
    return all(_marker(kernels, job).exists() for jobs in _plan(kernels) for job in jobs)


def compile_kernels(kernels: str) -> None:
    """If a child fails, its kernels are compiled when they are first called, which then reports the error."""
    for child in start_compiling(kernels):
        child.wait()


def start_compiling(kernels: str) -> list["subprocess.Popen[bytes]"]:
    """The children that are compiling what the cache lacks. Those that are already at work are not started again."""
    command, quiet = [sys.executable, "-m", __name__, kernels], subprocess.DEVNULL
    lacking = {
        _marker(kernels, jobs[-1]): jobs
        for jobs in _plan(kernels)
        if not all(_marker(kernels, job).exists() for job in jobs)
    }
    for last, jobs in lacking.items():
        if last not in _children or _children[last].poll() is not None:
            _children[last] = subprocess.Popen([*command, *jobs], cwd=ROOT, stdin=quiet, stdout=quiet, stderr=quiet)
    return [_children[last] for last in lacking]


def _plan(kernels: str) -> tuple[tuple[str, ...], ...]:
    """The jobs of each of two processes, which take about as long."""
    if kernels in (CHANCE, COMPARE):
        return ((kernels,),)
    return ((_SEARCHING,), (_STATISTICS, _STORING)) if kernels == "closure" else ((kernels,), (_STATISTICS,))


@cache
def _marker(kernels: str, job: str) -> Path:
    module = _MODULES.get(job) or engine_module(kernels)
    return cache_folder(module) / f"{job}-{_target()}.compiled"


@cache
def _target() -> str:
    """What numba keys its machine code on. A cache folder may be shared, or copied to another machine in an image."""
    import llvmlite.binding as llvm

    chosen = [os.environ.get(name) for name in ("NUMBA_CPU_NAME", "NUMBA_CPU_FEATURES")]
    facts = sys.version, version("numba"), llvm.get_host_cpu_name(), llvm.get_host_cpu_features().flatten(), chosen
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:16]


def run_job(job: str) -> None:
    from miner.analysis.statistics import RowStatistics
    from miner.data.baskets import Baskets, Batch
    from miner.data.catalog import Catalog
    from miner.engines.closure import priming
    from miner.kernels.spec import Itemsets
    from miner.mining.budget import Budget
    from miner.mining.constraints import Constraints
    from miner.mining.driver import exercise
    from miner.mining.threads import ThreadPool
    from miner.mining.window import MIN_BATCHES_TO_FOLLOW, SlidingWindow
    from miner.query import Query

    window = SlidingWindow(MIN_BATCHES_TO_FOLLOW, Catalog())
    if job == _STATISTICS:
        statistics = RowStatistics(ThreadPool(1))
        for _ in range(window.capacity + 1):
            statistics.update(Itemsets.empty(), window, window.push(Batch(Baskets.empty())))
    elif job in (_SEARCHING, _STORING):
        getattr(priming, job)(window, Constraints(Query(), window.catalog).spec(0, 0), Budget(Query()))
    elif job in (CHANCE, COMPARE):
        exercise(job)
    else:
        _search_alone(job)


def _search_alone(kernels: str) -> None:
    """A driver would go on to the rows' statistics, which another process may be half way through compiling."""
    from miner.mining.budget import Budget
    from miner.mining.constraints import Constraints
    from miner.mining.driver import tiny_case
    from miner.mining.window import SlidingWindow

    query, catalog, batches = tiny_case(kernels)
    info = engine_for(query)
    window = SlidingWindow(query.window, catalog, keeps_losses=info.takes_losses)
    engine = info.load()(query, window, Budget(query))
    for batch in batches:
        engine.slide(batch.baskets, window.push(batch))
        engine.search(Constraints(query, catalog).spec(window.total, 0))


def _main(kernels: str, *jobs: str) -> None:
    from filelock import FileLock

    gc.disable()  # the compiler makes millions of objects that live until it ends
    for job in jobs:
        marker = _marker(kernels, job)
        with FileLock(marker.with_suffix(".lock")):
            if not marker.exists():
                run_job(job)
                marker.touch()
    os._exit(0)  # freeing them all would take a second


if __name__ == "__main__":
    _main(*sys.argv[1:])
