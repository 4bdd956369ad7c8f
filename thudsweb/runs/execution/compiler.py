"""Gets this process ready to mine. Each function takes a name that `miner.engines.kernels_for` gives."""

import logging
import threading
from importlib import import_module

from miner.engines import engine_module
from miner.mining import compiler
from miner.query import Query

log = logging.getLogger(__name__)

# The demo is one click away and needs these. An upload takes longer to need its own than they take to compile.
_FIRST_NEEDED = ("thuds", compiler.CHANCE)
_USUAL = ("excess", compiler.CHANCE, compiler.COMPARE, Query.engine)

_loaded: set[str] = set()


def is_compiled(kernels: str) -> bool:
    return kernels in _loaded or compiler.is_compiled(kernels)


def load(kernels: str) -> None:
    """Return when this process can mine with them."""
    from miner.mining.driver import warm_up

    warm_up(kernels)
    _loaded.add(kernels)


def start_compiling() -> None:
    """It returns at once and needs no Django, so a server can call it before anything else."""
    for kernels in _FIRST_NEEDED:
        compiler.start_compiling(kernels)


def load_in_background() -> None:
    threading.Thread(target=_prepare, name="compiler", daemon=True).start()


def _prepare() -> None:
    if not all(map(is_compiled, _FIRST_NEEDED + _USUAL)):
        log.info("Compiling the engines. This happens once.")
    if not all(map(is_compiled, _FIRST_NEEDED)):
        start_compiling()
        import_module(engine_module(_FIRST_NEEDED[0]))  # with numba, while there is nothing else to do
        for kernels in _FIRST_NEEDED:
            load(kernels)
    for kernels in _USUAL:
        compiler.start_compiling(kernels)
    for kernels in _USUAL:
        load(kernels)
