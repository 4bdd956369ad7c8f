"""Reads a changed run once for all of this process's viewers of it, and hands each the newest state."""

import asyncio
import logging
import time
from collections.abc import AsyncGenerator
from contextlib import suppress
from typing import NamedTuple
from uuid import UUID

import orjson
from channels.db import database_sync_to_async
from channels.layers import get_channel_layer
from redis import RedisError

from thudsweb.runs import windows
from thudsweb.runs.live import events
from thudsweb.runs.models import Run
from thudsweb.runs.state import describe

log = logging.getLogger(__name__)

SHORTEST_GAP = 0.08
# Events can be lost, and nobody announces a dead worker.
LONGEST_GAP = 1.0


class Update(NamedTuple):
    """`run` is None once it is deleted. The messages are ready to send."""

    run: Run | None
    state: str = ""
    window: str = ""


class Relay:
    _relays: dict[UUID, "Relay"] = {}

    def __init__(self, run_id: UUID) -> None:
        self._run_id = run_id
        self._latest = Update(None)
        self._changed = asyncio.Event()
        self._viewers: set[asyncio.Event] = set()
        self._tasks = [asyncio.create_task(self._listen()), asyncio.create_task(self._read())]

    @classmethod
    async def follow(cls, run_id: UUID) -> AsyncGenerator[Update, None]:
        """A fresh update, then later ones. A slow reader skips to the newest, so nothing queues up behind it."""
        relay = cls._relays[run_id] = cls._relays.get(run_id) or cls(run_id)
        ready = asyncio.Event()
        relay._viewers.add(ready)
        relay._changed.set()
        try:
            while await ready.wait():
                ready.clear()
                yield relay._latest
        finally:
            relay._viewers.remove(ready)
            if not relay._viewers:
                del cls._relays[run_id]
                for task in relay._tasks:
                    task.cancel()

    async def _listen(self) -> None:
        layer, group = get_channel_layer(), events.group(self._run_id)
        while True:
            with suppress(RedisError, OSError):
                channel = await layer.new_channel()
                try:
                    await layer.group_add(group, channel)
                    while True:
                        await layer.receive(channel)
                        self._changed.set()
                finally:
                    with suppress(RedisError, OSError):
                        await layer.group_discard(group, channel)
            await asyncio.sleep(LONGEST_GAP)

    async def _read(self) -> None:
        while True:
            with suppress(TimeoutError):
                async with asyncio.timeout(LONGEST_GAP):
                    await self._changed.wait()
            self._changed.clear()
            # A viewer who joins during the read waits for the next, which cannot be older than their share link.
            viewers = list(self._viewers)
            rested = time.monotonic() + SHORTEST_GAP
            try:
                self._latest = await self._update()
            except Exception as error:
                log.warning("run %s: cannot be read for its viewers: %s", self._run_id, error)
            else:
                for ready in viewers:
                    ready.set()
            await asyncio.sleep(rested - time.monotonic())

    @database_sync_to_async
    def _update(self) -> Update:
        run = Run.objects.select_related("dataset").filter(pk=self._run_id).first()
        if run is None:
            return Update(None)
        known, _, window = self._latest
        if known is None or (known.next_window, known.revised_at) != (run.next_window, run.revised_at):
            body = windows.small(run, run.next_window - 1)
            window = "" if body is None else f'{{"type":"window","window":{body.decode()}}}'
        return Update(run, orjson.dumps({"type": "run", "run": describe(run)}).decode(), window)
