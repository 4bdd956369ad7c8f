"""A request that meets a full disk, a lost database or a deletion gets plain words, not "Server error"."""

import logging

from django.core.exceptions import ObjectDoesNotExist
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.utils.deprecation import MiddlewareMixin

from thudsweb.runs.execution import conditions

log = logging.getLogger(__name__)


class OutageMiddleware(MiddlewareMixin):
    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if isinstance(error, ObjectDoesNotExist):
            # Views look their object up first, so it was deleted in the middle of the request.
            status, notice, headers = 404, "This has just been deleted.", {}
        elif kind := conditions.outage(error):
            status, notice, headers = (
                507 if kind == "disk-full" else 503,
                conditions.NOTICES[kind],
                {"Retry-After": "5"},
            )
        else:
            return None
        log.warning("%s %r: %s", request.method, request.path, error)
        if request.path_info.startswith("/api/"):
            return JsonResponse({"detail": notice}, status=status, headers=headers)
        return HttpResponse(notice, "text/plain; charset=utf-8", status=status, headers=headers)
