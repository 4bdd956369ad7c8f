"""The pages that lead on from a run. Its share link reads them all; only its owner can start anything."""

from collections.abc import Callable
from dataclasses import replace
from functools import wraps
from typing import Any
from uuid import UUID

from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.core.paginator import Paginator
from django.db.models import Case, When
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase, JsonResponse
from django.shortcuts import redirect, render
from django.template.loader import render_to_string
from django.views.decorators.http import require_POST, require_safe

from miner.data.catalog import fold
from miner.errors import MinerError
from thudsweb.explore import engine_comparison, exports, pictures, sides, stored
from thudsweb.explore.bundles import PAGE_ORDERS, BundleInRun
from thudsweb.runs import services
from thudsweb.runs.lookup import owned_run, visible_run
from thudsweb.runs.models import Run

PAGE_ROWS = 100
_OTHER_RUNS = 50
_ORDER_COLUMNS = 4


def run_page(view: Callable[..., HttpResponseBase]) -> Callable[..., HttpResponseBase]:
    """Gives the view its run. Something missing from a run that the visitor may see is explained on its page."""

    @login_not_required
    @require_safe
    @wraps(view)
    def wrapper(request: HttpRequest, run_id: UUID, **kwargs: Any) -> HttpResponseBase:
        run = visible_run(request, run_id)
        try:
            return view(request, run, **kwargs)
        except (Http404, MinerError) as error:
            reason = str(getattr(error, "reason", error)).rstrip(".")
            return _render(request, "missing", run, status=404, reason=f"{reason}.")

    return wrapper


@run_page
def bundle(request: HttpRequest, run: Run) -> HttpResponse:
    window, rank, ranked_in = (_number(request, name) for name in ("window", "rank", "ranked_in"))
    found = BundleInRun(run, request.GET.getlist("item"), window, rank, ranked_in)
    page = Paginator(range(found.standing.baskets), PAGE_ORDERS).get_page(request.GET.get("page"))
    names = found.bundle.names
    return _render(
        request,
        "bundle",
        run,
        found=found,
        standing=found.standing,
        items=found.items(),
        orders=found.orders((page.number - 1) * PAGE_ORDERS),
        largest=found.orders(limit=1)[0] if found.is_driven_by_one_order else None,
        page=page,
        order_columns=names if 1 < len(names) <= _ORDER_COLUMNS else (),
        # A rank names another bundle in another window, so the page's links say which window it came from.
        ranked_in=(found.window if ranked_in is None else ranked_in) if rank else None,
    )


@require_POST
def exclude(request: HttpRequest, run_id: UUID) -> HttpResponse:
    """Start the run again without some items or orders. The address's parameters are the view to open it on."""
    run = owned_run(request, run_id)
    items, orders = request.POST.getlist("item"), request.POST.getlist("order")
    if not items and not orders:
        messages.error(request, "Choose an item or an order to exclude.")
        return redirect(run)
    try:
        query = replace(
            run.query,
            with_items=tuple(item for item in run.query.with_items if fold(item) not in map(fold, items)),
            without_items=(*run.query.without_items, *items),
            without_orders=(*run.query.without_orders, *orders),
        )
        run = services.start(run.owner, run.dataset, query, name=run.name, follow=run.follow, version=run.version)
    except MinerError as error:
        messages.error(request, f"That cannot be excluded: {getattr(error, 'reason', error)}.")
    if request.POST.get("then") == "engines":
        return redirect("explore:engines", run.pk)
    view = request.GET.copy()
    if run.is_endless:
        view.pop("window", None)  # a new run on a stream numbers its windows afresh
    return redirect(f"{run.get_absolute_url()}?{view.urlencode()}".rstrip("?"))


@run_page
def compare(request: HttpRequest, run: Run) -> HttpResponse:
    other, a, b = _other_run(request, run), _number(request, "a"), _number(request, "b")
    if other != run:
        left = sides.Side.of(run, a)
        right = sides.Side.of(other, sides.counterpart(left, other) if b is None else b)
    else:
        right = sides.Side.of(run, b)
        left = sides.Side.of(run, max(right.window["window"] - 1, run.first_window) if a is None else a)
    shared = sides.match(left, right)
    page = Paginator(range(max(len(left.rows), len(right.rows))), PAGE_ROWS).get_page(request.GET.get("page"))
    shown = slice((page.number - 1) * PAGE_ROWS, page.number * PAGE_ROWS)
    others = Run.objects.filter(owner=request.user.pk, next_window__gt=0).exclude(pk__in=[run.pk, other.pk])
    others = others.select_related("dataset").order_by(
        Case(When(dataset=run.dataset_id, then=0), default=1), "-created"
    )
    return _render(
        request,
        "compare",
        run,
        left=left,
        right=right,
        columns=[(left, left.rows[shown]), (right, right.rows[shown])],
        shared=shared,
        page=page,
        others=[other] * (other != run) + list(others[:_OTHER_RUNS]),
    )


def _other_run(request: HttpRequest, run: Run) -> Run:
    """A share link opens its own run only, so the second run must be the visitor's."""
    try:
        other = UUID(request.GET.get("other") or str(run.pk))
    except ValueError:
        raise Http404("There is no such run.") from None
    return run if other == run.pk else owned_run(request, other)


@run_page
def engines(request: HttpRequest, run: Run) -> HttpResponse:
    choices = engine_comparison.choices(run)
    losses = engine_comparison.losses(choices)
    return _render(request, "engines", run, choices=choices, losses=losses, has_runs=run.engine_runs.exists())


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
    return _render(request, "structure", run, summary=summary, kind=kind, nodes=nodes, **choices)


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
    kind, nodes = request.GET.get("kind", ""), _number(request, "nodes")
    return (
        stored.summary_of(run, _number(request, "window")),
        kind if kind in pictures.KINDS else pictures.natural_kind(run),
        nodes if nodes in pictures.SIZES else pictures.SIZES[0],
    )


@run_page
def export(request: HttpRequest, run: Run, kind: str) -> HttpResponseBase:
    if kind not in exports.KINDS:
        raise Http404(f"The exports are {', '.join(exports.KINDS)}.")
    return exports.download(run, kind)


def _number(request: HttpRequest, name: str) -> int | None:
    text = request.GET.get(name, "").strip()
    if text and not (text.isdecimal() and len(text) < 19):
        raise Http404(f"The link's “{name}” must be a whole number.")
    return int(text) if text else None


def _render(request: HttpRequest, page_name: str, run: Run, status: int = 200, **context: Any) -> HttpResponse:
    common = {"run": run, "is_owner": run.owner_id == request.user.pk, "measure": stored.measure_of(run)}
    return render(request, f"explore/{page_name}.html", common | context, status=status)
