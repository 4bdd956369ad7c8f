"""A request that meets a full disk or a lost database gets plain words, not "Server error"."""

import logging

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.utils.deprecation import MiddlewareMixin

from thudsweb.runs import conditions

log = logging.getLogger(__name__)


class OutageMiddleware(MiddlewareMixin):
    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if (kind := conditions.outage(error)) is None:
            return None
        log.warning("%s %r: %s", request.method, request.path, error)
        notice, status, headers = conditions.NOTICES[kind], 507 if kind == "disk-full" else 503, {"Retry-After": "5"}
        if request.path_info.startswith("/api/"):
            return JsonResponse({"detail": notice}, status=status, headers=headers)
        return HttpResponse(notice, "text/plain; charset=utf-8", status=status, headers=headers)
