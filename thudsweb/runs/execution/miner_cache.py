"""Miner state kept between slices, so that the next slice in this process need not fill the window again."""

import threading
import time
from uuid import UUID

from thudsweb.runs.execution.sources import WindowSource
from thudsweb.runs.models import Run

MOST = 32
IDLE_SECONDS = 30

_lock = threading.Lock()
_sources: dict[UUID, tuple[WindowSource, float]] = {}
_tidying = False


def take(run: Run) -> WindowSource | None:
    """The run's source, unless its data has changed under it."""
    with _lock:
        source, _ = _sources.pop(run.pk, (None, 0))
    return source if source and source.resume(run) else None


def put(run_id: UUID, source: WindowSource) -> None:
    global _tidying
    with _lock:
        _sources[run_id] = (source, time.monotonic())
        if len(_sources) > MOST:
            del _sources[next(iter(_sources))]
        if not _tidying:
            _tidying = True
            threading.Thread(target=_tidy, name="miner-cache", daemon=True).start()


def _tidy() -> None:
    while True:
        time.sleep(IDLE_SECONDS / 3)
        with _lock:
            for key in [key for key, (_, since) in _sources.items() if time.monotonic() - since > IDLE_SECONDS]:
                del _sources[key]
