import sys

from django.conf import settings
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.urls import include, path
from django.views.defaults import page_not_found, server_error

from thudsweb.access.middleware import to_sign_in
from thudsweb.api import api
from thudsweb.server import assets, health, outages

urlpatterns = [
    path("healthz", health.healthz, name="healthz"),
    path("metrics", health.metrics, name="metrics"),
    path(f"{settings.STATIC_URL[1:]}plotly.js", assets.plotly, name="plotly"),
    path("api/", api.urls),
    path("account/", include("thudsweb.access.urls")),
    path("connections/", include("thudsweb.connections.urls")),
    path("datasets/", include("thudsweb.datasets.urls")),
    path("sources/", include("thudsweb.sources.urls")),
    path("streams/", include("thudsweb.streams.urls")),
    path("", include("thudsweb.runs.urls")),
    path("", include("thudsweb.explore.urls")),
    path("", include("thudsweb.alerts.urls")),
    path("", include("thudsweb.compare.urls")),
]


def handler404(request: HttpRequest, exception: Exception) -> HttpResponse:
    if request.path_info.startswith("/api/"):
        return JsonResponse({"detail": "The API has no such path or id. /api/docs lists the paths."}, status=404)
    # A run answers a stranger as if it did not exist, and the stranger may be its owner, signed out.
    is_page = request.resolver_match and "text/html" in request.headers.get("Accept", "")
    if is_page and request.user.is_anonymous and "share" not in request.GET:
        return to_sign_in(request)
    return page_not_found(request, exception)


def handler500(request: HttpRequest) -> HttpResponse:
    if response := outages.explain(request, sys.exception()):
        return response
    if request.path_info.startswith("/api/"):
        return JsonResponse({"detail": "The server met a fault of its own. Its log has the details."}, status=500)
    return server_error(request)
