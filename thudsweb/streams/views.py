"""The page that makes a stream, and a stream's own page."""

import shlex
from uuid import UUID

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET, require_http_methods, require_POST

from miner.simulate import SCENARIOS
from thudsweb.access.auth import user_of
from thudsweb.datasets import services as datasets
from thudsweb.streams import services
from thudsweb.streams.forms import PushedForm, SimulatedForm
from thudsweb.streams.lookup import owned_stream
from thudsweb.streams.models import Stream
from thudsweb.streams.pushed import payload

_EXAMPLE = '{"id": "A-1001", "items": [{"item": "Tea", "quantity": 2, "price": 3.5}, {"item": "Scone", "price": 2.2}]}'


@require_http_methods(["GET", "POST"])
def new(request: HttpRequest) -> HttpResponse:
    pushed = request.GET.get("kind") == "pushed"
    form = (PushedForm if pushed else SimulatedForm)(request.POST or None)
    if form.is_valid():
        make = services.create_pushed if pushed else services.create_simulated
        return redirect(make(user_of(request), **form.cleaned_data).dataset)
    return render(request, "streams/new.html", {"form": form, "pushed": pushed, "scenarios": SCENARIOS})


@require_GET
@never_cache
def detail(request: HttpRequest, dataset_id: UUID) -> HttpResponse:
    stream = owned_stream(request, dataset_id)
    context = {"stream": stream, "dataset": stream.dataset, "runs": stream.dataset.runs.filter(primary=None)}
    if stream.shop:
        return render(request, "streams/detail.html", context | {"scenario": SCENARIOS[stream.shop["scenario"]]})
    return render(
        request, "streams/detail.html", context | {"curl": _curl(request, stream), "most": payload.MAX_BASKETS}
    )


def _curl(request: HttpRequest, stream: Stream) -> str:
    url = request.build_absolute_uri(reverse("api:push", args=[stream.dataset_id]))
    options = [
        ("-H", f"Authorization: Bearer {stream.token}"),
        ("-H", "Content-Type: application/json"),
        ("-d", _EXAMPLE),
    ]
    return " \\\n  ".join(map(shlex.join, [("curl", url), *options]))


@require_POST
def replace_token(request: HttpRequest, dataset_id: UUID) -> HttpResponse:
    stream = owned_stream(request, dataset_id)
    services.replace_token(stream)
    messages.success(request, "The stream has a new token. The old one no longer works.")
    return redirect(stream.dataset)


@require_POST
def delete(request: HttpRequest, dataset_id: UUID) -> HttpResponse:
    datasets.delete(owned_stream(request, dataset_id).dataset)
    return redirect("/")
