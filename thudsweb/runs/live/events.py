"""Tells web processes that a run has changed. They read the change from the database, so a lost event only delays."""

import asyncio
import logging
import os
import threading
from functools import partial
from uuid import UUID

from channels.layers import get_channel_layer
from django.db import transaction
from redis import RedisError

log = logging.getLogger(__name__)

_loops: dict[int, asyncio.AbstractEventLoop] = {}  # by process, since a forked child has none of its parent's threads


def group(run_id: UUID) -> str:
    return f"run-{run_id}"


def announce(run_id: UUID) -> None:
    """From any thread. The event leaves when the current transaction commits."""
    transaction.on_commit(partial(_publish, run_id))


def use_running_loop() -> None:
    """The in-memory channel layer is safe only on the loop of the sockets that listen to it."""
    _loops[os.getpid()] = asyncio.get_running_loop()


def _publish(run_id: UUID) -> None:
    loop = _loops.get(os.getpid())
    if loop is None or loop.is_closed():
        # One lasting loop, because `async_to_sync` would connect to Redis anew for every event.
        loop = _loops[os.getpid()] = asyncio.new_event_loop()
        threading.Thread(target=loop.run_forever, name="events", daemon=True).start()
    asyncio.run_coroutine_threadsafe(_send(run_id), loop)


async def _send(run_id: UUID) -> None:
    try:
        await get_channel_layer().group_send(group(run_id), {"type": "run.changed"})
    except (RedisError, OSError) as error:
        log.debug("run %s: event not sent: %s", run_id, error)
