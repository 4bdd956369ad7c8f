"""The two checks that every HTTP request passes: where it comes from, and who sent it."""

from collections.abc import Callable
from typing import Any, cast
from urllib.parse import urlsplit

from django.contrib.auth.middleware import LoginRequiredMiddleware
from django.contrib.auth.models import User
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse, HttpResponseBase, HttpResponseRedirect, JsonResponse
from django.utils.deprecation import MiddlewareMixin
from django.utils.functional import SimpleLazyObject

from thudsweb.access.rules import FOREIGN_HOST, FOREIGN_ORIGIN, Caller

READ_METHODS = ("GET", "HEAD", "OPTIONS")
# Plotly needs inline styles, and draws its PNG downloads through data: and blob: images.
CONTENT_SECURITY_POLICY = (
    "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data: blob:; "
    "object-src 'none'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
)


def caller(request: HttpRequest) -> Caller:
    headers = {name.lower(): value for name, value in request.headers.items()}
    headers.setdefault("host", request.META.get("SERVER_NAME", ""))
    http_version = getattr(request, "scope", {}).get("http_version", "")
    return Caller(request.META.get("REMOTE_ADDR", ""), headers, http_version, request.META.get("QUERY_STRING", ""))


def to_sign_in(request: HttpRequest) -> HttpResponseRedirect:
    """Signing in leads back to this page or, since a form cannot be sent again, to the page that held the form."""
    if request.method in READ_METHODS:
        return redirect_to_login(request.get_full_path())
    return redirect_to_login(urlsplit(request.headers.get("Referer", "/"))._replace(scheme="", netloc="").geturl())


class GuardMiddleware(MiddlewareMixin):
    """Refuses foreign hosts, and writes made by other sites' pages. Gives every response its content policy."""

    def process_request(self, request: HttpRequest) -> HttpResponse | None:
        sender = caller(request)
        if not sender.names_our_host():
            return _refusal(request, 400, FOREIGN_HOST)
        if request.method not in READ_METHODS and sender.is_from_another_site():
            return _refusal(request, 403, FOREIGN_ORIGIN)
        return None

    def process_response(self, request: HttpRequest, response: HttpResponseBase) -> HttpResponseBase:
        response.setdefault("Content-Security-Policy", CONTENT_SECURITY_POLICY)
        response.setdefault("Cross-Origin-Resource-Policy", "same-origin")
        may_hold_a_token = _is_api(request) or "share=" in request.META.get("QUERY_STRING", "")
        response.setdefault("Cache-Control", "private, no-store" if may_hold_a_token else "private, no-cache")
        return response


class IdentityMiddleware(LoginRequiredMiddleware):
    """Sets `request.user`, and sends nobody to the sign-in page unless the view is marked `login_not_required`."""

    def process_request(self, request: HttpRequest) -> None:
        # Lazily, so that /healthz does not depend on it.
        session_user = request.user
        request.user = cast(User, SimpleLazyObject(lambda: caller(request).identify(session_user)))

    def process_view(
        self, request: HttpRequest, view_func: Callable[..., Any], view_args: Any, view_kwargs: Any
    ) -> HttpResponseBase | None:
        # The API answers 401 by itself; a script has no use for a sign-in page.
        if _is_api(request) or not getattr(view_func, "login_required", True):
            return None
        return super().process_view(request, view_func, view_args, view_kwargs)

    def handle_no_permission(self, request: HttpRequest, view_func: Callable[..., Any]) -> HttpResponseRedirect:
        return to_sign_in(request)


def _is_api(request: HttpRequest) -> bool:
    return request.path_info.startswith("/api/")


def _refusal(request: HttpRequest, status: int, reason: str) -> HttpResponse:
    if _is_api(request):
        return JsonResponse({"detail": reason}, status=status)
    return HttpResponse(reason, status=status, content_type="text/plain; charset=utf-8")
