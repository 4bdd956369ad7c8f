"""A request that meets a full disk, a lost database or a deletion gets plain words, not "Server error"."""

import logging
from typing import Any

from django.core.exceptions import ObjectDoesNotExist
from django.db import Error as DatabaseError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.utils.deprecation import MiddlewareMixin

from thudsweb.access.sockets import Application, refuse
from thudsweb.runs.execution import conditions
from thudsweb.server import reserve

log = logging.getLogger(__name__)

# The forms that free room, and the one that leads to them.
FREES_ROOM = ("delete", "discard", "sign-in")


def explain(request: HttpRequest, error: BaseException | None) -> HttpResponse | None:
    """The answer to an error that is no fault of the code."""
    if isinstance(error, ObjectDoesNotExist):
        # Views look their object up first, so it was deleted in the middle of the request.
        status, notice, headers = 404, "This has just been deleted.", {}
    elif error and (kind := conditions.outage(error)):
        status, notice, headers = _status(kind), conditions.NOTICES[kind], {"Retry-After": "5"}
    else:
        return None
    log.warning("%s %r: %s", request.method, request.path, error)
    if request.path_info.startswith("/api/"):
        return JsonResponse({"detail": notice}, status=status, headers=headers)
    return HttpResponse(notice, "text/plain; charset=utf-8", status=status, headers=headers)


class OutageMiddleware(MiddlewareMixin):
    """Sees the errors of views. Those of other middleware reach `explain` through `handler500`."""

    def process_view(self, request: HttpRequest, *_: Any) -> None:
        name = request.resolver_match and request.resolver_match.url_name
        if request.method == "DELETE" or (request.method == "POST" and name in FREES_ROOM):
            reserve.release_if_needed()

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        return explain(request, error)


def explain_outside_django(application: Application) -> Application:
    """Uploads and sockets ask the database who sent them before Django sees them."""

    async def explained(scope: dict[str, Any], receive: Any, send: Any) -> None:
        has_answered = False

        async def answer(message: dict[str, Any]) -> None:
            nonlocal has_answered
            has_answered = True
            await send(message)

        try:
            await application(scope, receive, answer)
        except DatabaseError as error:
            if has_answered or not (kind := conditions.outage(error)):
                raise
            log.warning("%r: %s", scope["path"], error)
            if scope["type"] == "http":
                await refuse(send, _status(kind), conditions.NOTICES[kind])
            else:
                await send({"type": "websocket.close"})

    return explained


def _status(kind: str) -> int:
    return 507 if kind == "disk-full" else 503
