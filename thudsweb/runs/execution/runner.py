"""One task's work: claim a range, mine a slice of it while storing what comes, and give the range back."""

import logging
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from threading import Event

from django.db import close_old_connections
from django.utils import timezone

from miner.errors import MinerError
from thudsweb.leases import LeaseLost
from thudsweb.runs.execution import conditions, leases, revisions
from thudsweb.runs.execution.leases import Lease
from thudsweb.runs.execution.slices import Slice
from thudsweb.runs.models import Range, Run

log = logging.getLogger(__name__)

# Windows are committed, and so pushed, in groups this far apart. A cancelled kernel stops as soon.
TICK = 0.1
RETRY_SECONDS = 2.0
LONGEST_COUNTDOWN = 15.0
MAX_ATTEMPTS = 5
KILLED = (
    "Workers died {} times in a row on window {}, most likely for lack of memory. "
    "Lower max_memory_mb or k, or shorten the window, and run it again."
)

Send = Callable[[Range, float], None]

stopping = Event()
# The threads last, and so do their database connections.
_threads = ThreadPoolExecutor(256, "mining")


def advance(range_id: int, token: int, send: Send) -> None:
    """`send` enqueues a range after a delay."""
    with suppress(LeaseLost, Run.DoesNotExist), conditions.outage_tolerated(f"range {range_id}"):
        if (held := Range.claim(range_id, token)) is None:
            return
        lease, delay = Lease(held), RETRY_SECONDS
        if held.attempts >= MAX_ATTEMPTS:
            lease.fail(KILLED.format(held.attempts, held.next))
            return
        try:
            with conditions.outage_tolerated(f"run {lease.run.pk}"):
                if not (conditions.disk_is_low() or _must_stand_back(lease)):
                    delay = _supervise(lease, send)
        except LeaseLost:
            raise
        except Exception as error:
            # A run whose data was deleted under it has lost its lease, and its error is no fault.
            lease.keep(lease.run.compiling)
            lease.fail(_explain(error, lease))
            return
        if lease.range.next != lease.range.stop:
            send(lease.range, held.release(min(delay, LONGEST_COUNTDOWN)))
            return
        for parked in lease.run.ranges.filter(leased_until=None, due__gt=timezone.now()):
            send(parked, 0)


def _explain(error: Exception, lease: Lease) -> str:
    if isinstance(error, MinerError):
        return str(error)
    log.error("run %s: error at window %d", lease.run.pk, lease.range.next, exc_info=error)
    if isinstance(error, FileNotFoundError):
        return "The worker cannot find this dataset's files. Every worker needs the server's THUDS_HOME."
    return "The run met an error that should not happen. The worker's log has the details under this run's id."


def _must_stand_back(lease: Lease) -> bool:
    """A run's later ranges use only workers that nothing else wants, and wait while the run is paced."""
    return lease.range.next > lease.run.next_window and (lease.run.pace > 0 or leases.spare_slots() < 0)


def _catch_up(lease: Lease) -> None:
    close_old_connections()
    try:
        revisions.catch_up(lease)
    finally:
        close_old_connections()


def _supervise(lease: Lease, send: Send) -> float:
    catching_up = _threads.submit(_catch_up, lease)
    while not wait([catching_up], TICK).done:
        lease.keep(lease.run.compiling)
    catching_up.result()
    if lease.range.next == lease.range.stop:
        lease.store([])
        return 0
    if lease.run.halted_at is not None and lease.run.halted_at <= lease.range.next:
        lease.halt()
        return RETRY_SECONDS
    log.debug("run %s: a slice starts at window %d", lease.run.pk, lease.range.next)
    work = Slice(lease.range)
    mining = _threads.submit(work.mine)
    try:
        while not stopping.is_set():
            finished = bool(wait([mining], TICK).done)
            if mined := [work.mined.popleft() for _ in range(len(work.mined))]:
                lease.store(mined)
            else:
                lease.keep(work.compiling)
            if finished or lease.range.next == lease.range.stop:
                return mining.result()
            if work.middle() and leases.spare_slots() > 0:
                with work.lock:
                    if middle := work.middle():
                        send(lease.split(middle), 0)
        return 0
    finally:
        if not mining.done():
            work.stop()
        log.debug("run %s: the slice ends before window %d", lease.run.pk, lease.range.next)
