"""The checks of the middleware for what it cannot see in time: websockets, and uploads that are still to arrive."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from importlib import import_module
from typing import Any

import orjson
from channels.auth import get_user
from channels.db import database_sync_to_async
from channels.security.websocket import WebsocketDenier
from django.conf import settings
from django.contrib.auth.models import AnonymousUser, User
from django.db import DatabaseError
from django.http.cookie import parse_cookie

from thudsweb.access.rules import FOREIGN_HOST, FOREIGN_ORIGIN, Caller

Scope = dict[str, Any]
Application = Callable[[Scope, Any, Any], Awaitable[None]]

RECHECK_SECONDS = 10.0
SIGNED_OUT = 4401


def guard(consumers: Application) -> Application:
    """Refuse foreign hosts and origins with 403, and set `scope["user"]`, who may be anonymous.

    The socket is closed if that user signs out, or loses the token or the account.
    """

    async def guarded(scope: Scope, receive: Any, send: Any) -> None:
        caller = _caller(scope)
        if not caller.names_our_host() or caller.is_from_another_site():
            await WebsocketDenier.as_asgi()(scope, receive, send)
            return
        user = await _identify(caller)
        if user.is_anonymous or caller.is_local():
            await consumers({**scope, "user": user}, receive, send)
            return
        closed = False

        async def send_while_open(message: dict[str, Any]) -> None:
            nonlocal closed
            if not closed:
                closed = message["type"] == "websocket.close"
                await send(message)

        async def watch() -> None:
            while not closed:
                await asyncio.sleep(RECHECK_SECONDS)
                with suppress(DatabaseError, OSError):
                    if await _identify(caller) != user:
                        await send_while_open({"type": "websocket.close", "code": SIGNED_OUT})

        watching = asyncio.create_task(watch())
        try:
            await consumers({**scope, "user": user}, receive, send_while_open)
        finally:
            watching.cancel()

    return guarded


def guard_uploads(pages: Application) -> Application:
    """Django stores a whole body before it asks who sent it, which would let any stranger fill the disk."""

    async def guarded(scope: Scope, receive: Any, send: Any) -> None:
        caller = _caller(scope)
        refusal = None
        if any(name == b"content-type" and value.lower().startswith(b"multipart/") for name, value in scope["headers"]):
            refusal = await _upload_refusal(caller)
        if refusal is None:
            await pages(scope, receive, send)
        else:
            await refuse(send, *refusal)

    return guarded


async def refuse(send: Any, status: int, reason: str) -> None:
    await send({"type": "http.response.start", "status": status, "headers": [(b"content-type", b"application/json")]})
    await send({"type": "http.response.body", "body": orjson.dumps({"detail": reason})})


async def _upload_refusal(caller: Caller) -> tuple[int, str] | None:
    if not caller.names_our_host():
        return 400, FOREIGN_HOST
    if caller.is_from_another_site():
        return 403, FOREIGN_ORIGIN
    if (await _identify(caller)).is_anonymous:
        return 401, "Sign in, or send an API token, to upload files."
    return None


def _caller(scope: Scope) -> Caller:
    headers = {name.decode("latin-1").lower(): value.decode("latin-1") for name, value in scope["headers"]}
    address, _ = scope.get("client") or ("", 0)
    return Caller(address, headers, scope.get("http_version", ""), scope.get("query_string", b"").decode("latin-1"))


async def _identify(caller: Caller) -> User | AnonymousUser:
    """Reads the session afresh each time, unlike the Channels middleware."""
    key = parse_cookie(caller.headers.get("cookie", "")).get(settings.SESSION_COOKIE_NAME)
    session = import_module(settings.SESSION_ENGINE).SessionStore(key)
    signed_in = await get_user({"session": session}) if key else AnonymousUser()
    return await database_sync_to_async(caller.identify)(signed_in)
