"""The checks of the middleware, for websockets."""

from collections.abc import Awaitable, Callable
from typing import Any

from channels.auth import get_user
from channels.db import database_sync_to_async
from channels.security.websocket import WebsocketDenier
from channels.sessions import SessionMiddlewareStack

from thudsweb.access.rules import Caller

Application = Callable[[dict[str, Any], Any, Any], Awaitable[None]]


def guard(consumers: Application) -> Application:
    """Refuse foreign hosts and origins with 403, and set `scope["user"]`, who may be anonymous."""

    async def guarded(scope: dict[str, Any], receive: Any, send: Any) -> None:
        headers = {name.decode("latin-1").lower(): value.decode("latin-1") for name, value in scope["headers"]}
        address, _ = scope.get("client") or ("", 0)
        caller = Caller(address, headers, scope.get("http_version", ""))
        if not caller.names_our_host() or caller.is_from_another_site():
            await WebsocketDenier.as_asgi()(scope, receive, send)
            return
        user = await database_sync_to_async(caller.identify)(await get_user(scope))
        await consumers({**scope, "user": user}, receive, send)

    return SessionMiddlewareStack(guarded)
