"""Gets this process ready to mine. Each function takes a name that `miner.engines.kernels_for` gives."""

import logging
import threading

from miner.mining import compiler
from miner.query import Query

log = logging.getLogger(__name__)

# The demo is one click away, and an upload takes longer to need its own kernels than they take to compile.
_FIRST_NEEDED = ("thuds", "excess", Query.engine, compiler.COMPARE)

_loaded: set[str] = set()


def is_compiled(kernels: str) -> bool:
    return kernels in _loaded or compiler.is_compiled(kernels)


def load(kernels: str) -> None:
    """Return when this process can mine with them."""
    from miner.mining.driver import warm_up

    warm_up(kernels)
    _loaded.add(kernels)


def load_in_background() -> None:
    threading.Thread(target=_prepare, name="compiler", daemon=True).start()


def _prepare() -> None:
    for kernels in _FIRST_NEEDED:
        if not is_compiled(kernels):
            log.info("Compiling the %s engine. This happens once.", kernels)
            compiler.compile_kernels(kernels)
    for kernels in _FIRST_NEEDED[1:]:
        load(kernels)
