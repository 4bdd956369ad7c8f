"""Compiles an engine's kernels once a machine, in a child process, because compiling would hold this one's GIL."""

import hashlib
import logging
import os
import subprocess
import sys
import threading
from functools import cache
from importlib.metadata import version
from pathlib import Path

import platformdirs
from filelock import FileLock

import miner
from miner.engines import ENGINES
from miner.query import Query

log = logging.getLogger(__name__)

DEMO_ENGINE = "thuds"

_PACKAGE = Path(miner.__file__).parent
_loaded: set[str] = set()
_locks = {engine: threading.Lock() for engine in (*ENGINES, "excess")}


def is_compiled(engine: str) -> bool:
    return engine in _loaded or _marker(engine).exists()


def load(engine: str) -> None:
    """Return when this process can mine with the engine, or with "excess"."""
    with _locks[engine]:
        if engine in _loaded:
            return
        _compile_in_child(engine)
        from miner.mining.driver import warm_up

        warm_up(engine)
        _loaded.add(engine)


def load_in_background() -> None:
    """Get ready for a first run and for the demo."""
    for work, engine in ((load, "excess"), (load, Query().engine), (_compile_in_child, DEMO_ENGINE)):
        threading.Thread(target=work, args=[engine], name="compiler", daemon=True).start()


def _compile_in_child(engine: str) -> None:
    if not is_compiled(engine):
        log.info("Compiling the %s engine. This happens once.", engine)
        # If the child fails, `load` meets the same error in its warm-up and reports it.
        subprocess.run([sys.executable, "-m", __name__, engine], cwd=_PACKAGE.parent, capture_output=True, check=False)


@cache
def _marker(engine: str) -> Path:
    """A file beside numba's cache that says that this release's kernels are in it."""
    sources = b"".join(source.read_bytes() for source in sorted(_PACKAGE.rglob("*.py")))
    digest = hashlib.sha256(f"{_PACKAGE} {sys.version} {version('numba')}".encode() + sources).hexdigest()[:16]
    return Path(os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir("thudsweb")) / f"{engine}-{digest}"


def _compile(engine: str) -> None:
    marker = _marker(engine)
    with FileLock(marker.with_suffix(".lock")):
        if not marker.exists():
            from miner.mining.driver import warm_up

            warm_up(engine)
            marker.touch()


if __name__ == "__main__":
    _compile(sys.argv[1])
