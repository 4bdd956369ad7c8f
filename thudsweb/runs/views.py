"""The home page, its one-click runs, and the run page with the data that it draws."""

import time
from dataclasses import replace
from typing import Any
from uuid import UUID

import orjson
from django.conf import settings
from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.core.exceptions import BadRequest
from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST, require_safe

from miner.errors import MinerError
from miner.output import limits
from miner.output.figures import TOP_ROWS
from miner.results.columns import column_names, figure_columns
from miner.simulate.examples import EXAMPLES
from thudsweb.access.auth import user_of
from thudsweb.datasets.models import Dataset
from thudsweb.datasets.services import store_ledger
from thudsweb.runs import services, streaming, tabs, timeline, windows
from thudsweb.runs.forms import pace_choices
from thudsweb.runs.lookup import visible_run
from thudsweb.runs.models import Run
from thudsweb.runs.state import describe, server_notice
from thudsweb.streams.models import Stream
from thudsweb.streams.services import create_demo

PAGE_ROWS = 12
QUIET_SECONDS = 60
MODULES = ["js/format.js", *(f"js/run/{file.name}" for file in (settings.BASE_DIR / "static/js/run").glob("*.js"))]


@require_safe
@never_cache
def home(request: HttpRequest) -> HttpResponse:
    user = user_of(request)
    lists: dict[str, Any] = {
        "datasets": Dataset.objects.filter(owner=user),
        "runs": Run.objects.filter(owner=user, primary=None).select_related("dataset"),
    }
    pages = {name: Paginator(rows, PAGE_ROWS).get_page(request.GET.get(name)) for name, rows in lists.items()}
    return render(request, "home.html", pages | {"examples": EXAMPLES, "notice": server_notice()})


@require_POST
def demo(request: HttpRequest) -> HttpResponse:
    user = user_of(request)
    dataset, query = create_demo(user)
    return redirect(services.start(user, dataset, replace(query, chance=True)))


@require_POST
def example(request: HttpRequest, key: str) -> HttpResponse:
    if key not in EXAMPLES:
        raise Http404("There is no such example.")
    user, chosen = user_of(request), EXAMPLES[key]
    stored = Dataset.objects.filter(owner=user, name=chosen.title, current__isnull=False).first()
    return redirect(services.start(user, stored or store_ledger(user, chosen.title, chosen.ledger), chosen.query))


@login_not_required
@require_safe
@never_cache
def detail(request: HttpRequest, run_id: UUID) -> HttpResponse:
    run = visible_run(request, run_id)
    if run.is_endless:
        streaming.watched(run.dataset_id)
    query, measure = run.query, timeline.measure_of(run)
    is_owner = run.owner_id == request.user.pk
    deepest = min(query.k or TOP_ROWS, TOP_ROWS)
    # The page fetches the window that it wants if this is not the one.
    partial, chosen = timeline.partial_window(run), request.GET.get("window", "")
    likely = int(chosen) if chosen.isdecimal() and len(chosen) < 10 else (partial or run.next_window) - 1
    opening = windows.small(run, likely)
    context = {
        "run": run,
        "is_owner": is_owner,
        "share": "" if is_owner else f"?share={run.share_token}",
        "goal": limits.goal(query, measure),
        "measure": measure,
        "score": limits.score(query, measure),
        "tabs": [(rank, *words) for rank, words in tabs.TABS.items()],
        "limits": limits.in_force(query, run.version.open().catalog if run.version else None),
        "figures": figure_columns(column_names(query)),
        "advice": limits.to_loosen(query),
        "paces": pace_choices(run.pace),
        "tops": sorted({top for top in (1, 3, 5, 10) if top < deepest} | {deepest}),
        "is_short": (query.k or 0) in range(1, 31),
        "usual_top": min(deepest, 10),
        "modules": MODULES,
        "data": {
            "run": describe(run),
            "measure": measure,
            "isOwner": is_owner,
            "isStream": run.is_endless,
            "isExcess": query.rank == "excess",
            "partialWindow": partial,
            "opening": opening and orjson.loads(opening),
        },
    }
    return render(request, "runs/detail.html", context)


@login_not_required
@require_safe
def tab(request: HttpRequest, run_id: UUID, rank: str) -> HttpResponse:
    """The run's page under a ranking. It is another view of the same question, so a guest may be the first to ask."""
    run = visible_run(request, run_id)
    if rank not in tabs.TABS:
        raise Http404("There is no such ranking.")
    try:
        run = tabs.tab(run, rank)
    except MinerError as error:
        messages.error(request, f"{tabs.TABS[rank][0]} cannot be shown: {getattr(error, 'reason', error)}.")
    return redirect(f"{run.get_absolute_url()}?{request.GET.urlencode()}".rstrip("?"))


@login_not_required
@require_safe
def charts(request: HttpRequest, run_id: UUID) -> HttpResponse:
    """Everything that the page draws around one window."""
    run = visible_run(request, run_id)
    newest = _number(request, "newest", run.next_window - 1)
    viewed = _number(request, "window", newest)
    spans = _number(request, "span", 0), _number(request, "history", 0)
    drawn = timeline.charts(run, viewed, newest, "utility" if request.GET.get("by") == "utility" else "rank", *spans)
    return _json({"figures": drawn, "changes": timeline.changes(run, viewed, _number(request, "top", TOP_ROWS))})


@login_not_required
@require_safe
def changes(request: HttpRequest, run_id: UUID) -> HttpResponse:
    """What has entered or left the top since the page last asked, wherever its timeline stands."""
    run = visible_run(request, run_id)
    newest = run.next_window - 1
    moves = timeline.changes(run, newest, _number(request, "top", TOP_ROWS), _number(request, "after", -1))
    return _json({"newest": newest, "changes": moves})


@login_not_required
@require_safe
def watch(request: HttpRequest, run_id: UUID) -> HttpResponse:
    """Keeps the run's stream awake for any viewer, and says why it brings no baskets, if it brings none."""
    stream = get_object_or_404(Stream, dataset=visible_run(request, run_id).dataset_id)
    streaming.watched(stream.dataset_id)
    is_quiet = not stream.simulated and time.time() - (stream.last_arrival or 0) > QUIET_SECONDS
    return _json({"idle": "Shop paused" if stream.paused else "Waiting for baskets" if is_quiet else None})


def _number(request: HttpRequest, name: str, default: int) -> int:
    text = request.GET.get(name, "")
    if text and not (text.isdecimal() and len(text) < 16):
        raise BadRequest(f"{name} must be a whole number.")
    return int(text) if text else default


def _json(value: object) -> HttpResponse:
    return HttpResponse(orjson.dumps(value), content_type="application/json")
