"""Gets this process ready to mine. Each function takes a name that `miner.engines.kernels_for` gives."""

import logging
import threading

from miner.mining import compiler
from miner.query import Query

log = logging.getLogger(__name__)

# The demo is one click away and needs both, and an upload opens on the second.
_FIRST_NEEDED = ("thuds", "excess")
_USUAL = ("excess", compiler.COMPARE, Query.engine)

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
    start_compiling()
    load("excess")
    for kernels in _FIRST_NEEDED:
        compiler.compile_kernels(kernels)
    for kernels in _USUAL:
        compiler.start_compiling(kernels)
    for kernels in _USUAL:
        load(kernels)
