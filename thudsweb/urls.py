from django.urls import include, path

from thudsweb import health
from thudsweb.api import api

urlpatterns = [
    path("healthz", health.healthz, name="healthz"),
    path("metrics", health.metrics, name="metrics"),
    path("api/", api.urls),
    path("account/", include("thudsweb.access.urls")),
    path("datasets/", include("thudsweb.datasets.urls")),
    path("streams/", include("thudsweb.streams.urls")),
    path("", include("thudsweb.runs.urls")),
    path("", include("thudsweb.explore.urls")),
]
