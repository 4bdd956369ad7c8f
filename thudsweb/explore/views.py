"""The pages that lead on from a run. Its share link reads them all; only its owner can start anything."""

from typing import Any
from uuid import UUID

from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase, JsonResponse
from django.shortcuts import redirect
from django.template.loader import render_to_string
from django.views.decorators.http import require_POST, require_safe

from miner.errors import MinerError
from thudsweb.explore import engine_comparison, evidence, exports, pictures, stored
from thudsweb.explore.bundles import PAGE_ORDERS, BundleInRun
from thudsweb.explore.pages import number, page, panel, run_page, run_panel
from thudsweb.runs.lookup import owned_run, visible_run
from thudsweb.runs.models import Run

_ORDER_COLUMNS = 4


@run_page
def bundle(request: HttpRequest, run: Run) -> HttpResponse:
    found, rank, ranked_in = _bundle(request, run), number(request, "rank"), number(request, "ranked_in")
    paged = Paginator(range(found.standing.baskets), PAGE_ORDERS).get_page(request.GET.get("page"))
    names = found.bundle.names
    return page(
        request,
        "bundle",
        run,
        found=found,
        standing=found.standing,
        items=found.items(),
        orders=found.orders((paged.number - 1) * PAGE_ORDERS),
        largest=found.orders(limit=1)[0] if found.is_driven_by_one_order else None,
        page=paged,
        order_columns=names if 1 < len(names) <= _ORDER_COLUMNS else (),
        # A rank names another bundle in another window, so the page's links say which window it came from.
        ranked_in=(found.window if ranked_in is None else ranked_in) if rank else None,
    )


@run_panel
def bundle_chance(request: HttpRequest, run: Run) -> HttpResponse:
    found = _bundle(request, run)
    [chance] = evidence.against_chance(stored.StoredWindow.of(run, found.window), (found.bundle.labels,))
    return panel(request, "chance", run, row={"items": found.bundle.labels, "baskets": found.standing.baskets} | chance)


def _bundle(request: HttpRequest, run: Run) -> BundleInRun:
    window, rank, ranked_in = (number(request, name) for name in ("window", "rank", "ranked_in"))
    window = stored.last_full(run).index if window is None else window
    return BundleInRun(run, request.GET.getlist("item"), window, rank, ranked_in)


@run_page
def engines(request: HttpRequest, run: Run) -> HttpResponse:
    if run.query.rank != "utility":
        raise Http404("The engines rank by value. Compare them from the Top earners tab.")
    choices = engine_comparison.choices(run)
    losses = engine_comparison.losses(choices)
    return page(request, "engines", run, choices=choices, losses=losses, has_runs=run.engine_runs.exists())


@require_POST
def start_engines(request: HttpRequest, run_id: UUID) -> HttpResponse:
    run, chosen = owned_run(request, run_id), request.POST.getlist("variant")
    try:
        refusals = engine_comparison.start(run, chosen) if chosen else ["Choose at least one engine to run"]
    except MinerError as error:
        refusals = [getattr(error, "reason", str(error))]
    for refusal in refusals:
        messages.warning(request, f"{refusal}.")
    return redirect("explore:engines", run.pk)


@require_POST
def clear_engines(request: HttpRequest, run_id: UUID) -> HttpResponse:
    engine_comparison.clear(owned_run(request, run_id))
    return redirect("explore:engines", run_id)


@run_page
def structure(request: HttpRequest, run: Run) -> HttpResponse:
    summary, kind, nodes = _picture_choice(request, run)
    choices: dict[str, Any] = {"name": pictures.name_of(run, kind), "kinds": pictures.KINDS, "sizes": pictures.SIZES}
    return page(request, "structure", run, summary=summary, kind=kind, nodes=nodes, **choices)


@login_not_required
@require_safe
def picture(request: HttpRequest, run_id: UUID) -> HttpResponse:
    """The structure page asks for this after it has opened, because a picture can take seconds."""
    run = visible_run(request, run_id)
    summary, kind, nodes = _picture_choice(request, run)
    try:
        drawn = pictures.picture_of(run, summary["window"], kind, nodes)
    except pictures.Busy:
        return JsonResponse({"html": None}, status=202)
    context = {"reason": drawn} if isinstance(drawn, str) else {"picture": drawn}
    return JsonResponse({"html": render_to_string("explore/_picture.html", context)})


def _picture_choice(request: HttpRequest, run: Run) -> tuple[dict[str, Any], str, int]:
    kind, nodes = request.GET.get("kind", ""), number(request, "nodes")
    return (
        stored.summary_of(run, number(request, "window")),
        kind if kind in pictures.KINDS else pictures.natural_kind(run),
        nodes if nodes in pictures.SIZES else pictures.SIZES[0],
    )


@run_page
def export(request: HttpRequest, run: Run, kind: str) -> HttpResponseBase:
    if kind not in exports.KINDS:
        raise Http404(f"The exports are {', '.join(exports.KINDS)}.")
    return exports.download(run, kind)
