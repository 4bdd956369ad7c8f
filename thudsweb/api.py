"""The root of the HTTP API. Every refusal is `{"detail": "a sentence"}`, with `field` where one setting is to blame."""

from importlib.metadata import version

from django.http import Http404, HttpRequest, HttpResponse
from ninja import NinjaAPI
from ninja.errors import ValidationError

from miner.errors import MinerError
from thudsweb.access.auth import user_auth
from thudsweb.runs.services import RunConflict

api = NinjaAPI(
    title="thudsweb",
    version=version("thudsweb"),
    description="Exact top-k high-utility itemsets over sliding windows.",
    urls_namespace="api",
    auth=user_auth,
)
api.add_router("/datasets", "thudsweb.datasets.api.router")
api.add_router("/connections", "thudsweb.connections.api.router")
api.add_router("/streams", "thudsweb.runs.stream_api.router")
api.add_router("/sources", "thudsweb.sources.api.router")
api.add_router("", "thudsweb.alerts.api.router")
api.add_router("/runs", "thudsweb.runs.api.router")
api.add_router("/runs", "thudsweb.explore.api.router")
api.add_router("", "thudsweb.compare.api.router")


@api.exception_handler(MinerError)
def refuse_job(request: HttpRequest, error: MinerError) -> HttpResponse:
    refusal = {"detail": str(error), "field": error.message.option, "code": error.code}
    return api.create_response(request, refusal, status=422)


@api.exception_handler(ValidationError)
def refuse_shape(request: HttpRequest, error: ValidationError) -> HttpResponse:
    first = error.errors[0]
    # The location starts with where the value was sent and, for a body, the name of the view's argument.
    place = first["loc"][2 if first["loc"][0] == "body" else 1 :]
    field = str(place[0]) if place else None
    reason = "is not a setting; /api/docs lists them" if first["type"] == "extra_forbidden" else first["msg"]
    return api.create_response(request, {"detail": f"{field or 'body'}: {reason}", "field": field}, status=422)


@api.exception_handler(RunConflict)
def refuse_action(request: HttpRequest, error: RunConflict) -> HttpResponse:
    return api.create_response(request, {"detail": str(error)}, status=409)


@api.exception_handler(Http404)
def refuse_unknown(request: HttpRequest, error: Http404) -> HttpResponse:
    return api.create_response(request, {"detail": str(error) or "Not found."}, status=404)
