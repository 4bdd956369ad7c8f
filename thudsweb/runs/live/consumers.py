"""A run's socket. It checks who is listening before every message, and listens to nothing itself."""

import asyncio
from contextlib import aclosing, suppress
from typing import Any
from urllib.parse import parse_qs

from channels.generic.websocket import AsyncWebsocketConsumer

from thudsweb.runs.live.relay import Relay
from thudsweb.runs.lookup import may_see

GONE = 4404


class RunConsumer(AsyncWebsocketConsumer):
    # The relay subscribes once for all the viewers of a run, so a socket needs no channel of its own.
    channel_layer_alias = "none"

    async def connect(self) -> None:
        self._sending = asyncio.create_task(self._send_updates())

    async def disconnect(self, code: int) -> None:
        self._sending.cancel()

    async def _send_updates(self) -> None:
        scope: Any = self.scope
        token = parse_qs(scope["query_string"].decode("latin-1")).get("share", [""])[-1]
        sent: tuple[str, ...] = ()
        # The server raises OSError on a send to a viewer who has just left.
        with suppress(OSError):
            async with aclosing(Relay.follow(scope["url_route"]["kwargs"]["run_id"])) as updates:
                async for run, *messages in updates:
                    if run is None or not may_see(run, scope["user"], token):
                        break
                    if not sent:
                        await self.accept()
                    for message in messages:
                        if message and message not in sent:
                            await self.send(message)
                    sent = tuple(messages)
            # Before `accept`, this is an HTTP 403.
            await self.close(GONE)
