"""The ASGI application: pages, sockets and, with no Redis, the worker."""

# Models can be imported only after `get_asgi_application` has set Django up.
# ruff: noqa: E402

import asyncio
import os
import tempfile
from typing import Any

from channels.routing import ProtocolTypeRouter, URLRouter
from channels.security.websocket import WebsocketDenier
from django.core.asgi import get_asgi_application

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "thudsweb.settings")
pages: Any = get_asgi_application()

from django.conf import settings
from django.urls import get_resolver, path, re_path

from thudsweb.access.sockets import guard, guard_uploads
from thudsweb.runs.live import events
from thudsweb.runs.live.consumers import RunConsumer
from thudsweb.server import worker
from thudsweb.server.limits import limit_bodies
from thudsweb.server.outages import explain_outside_django


async def lifespan(scope: dict[str, Any], receive: Any, send: Any) -> None:
    await receive()
    events.use_running_loop()
    # Django spools a large body to the system's temporary folder, which is often in memory.
    tempfile.tempdir = str(settings.FILE_UPLOAD_TEMP_DIR)
    # Loading the views now is quicker than in the first request, beside a worker that is starting too.
    get_resolver().check()
    if not settings.REDIS_URL:
        worker.start_embedded()
    await send({"type": "lifespan.startup.complete"})
    await receive()
    await asyncio.to_thread(worker.wind_down)
    await send({"type": "lifespan.shutdown.complete"})


sockets = URLRouter([path("ws/runs/<uuid:run_id>", RunConsumer.as_asgi()), re_path("", WebsocketDenier.as_asgi())])
application = ProtocolTypeRouter(
    {
        "http": explain_outside_django(guard_uploads(limit_bodies(pages))),
        "websocket": explain_outside_django(guard(sockets)),
        "lifespan": lifespan,
    }
)
