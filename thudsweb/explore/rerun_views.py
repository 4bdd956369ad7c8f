"""Starting a run again with one change. The address's parameters are the view to open it on."""

from collections.abc import Callable
from dataclasses import replace
from uuid import UUID

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from miner.data.catalog import fold
from miner.errors import MinerError
from miner.query import Query
from thudsweb.runs import tabs
from thudsweb.runs.lookup import owned_run
from thudsweb.runs.models import Run


@require_POST
def exclude(request: HttpRequest, run_id: UUID) -> HttpResponse:
    """Without some items or orders."""
    run = owned_run(request, run_id)
    items, orders = request.POST.getlist("item"), request.POST.getlist("order")
    if not items and not orders:
        messages.error(request, "Choose an item or an order to exclude.")
        return redirect(run)

    def without(query: Query) -> Query:
        return replace(
            query,
            with_items=tuple(item for item in query.with_items if fold(item) not in map(fold, items)),
            without_items=(*query.without_items, *items),
            without_orders=(*query.without_orders, *orders),
        )

    return _again(request, run, without, "That cannot be excluded")


@require_POST
def remedy(request: HttpRequest, run_id: UUID) -> HttpResponse:
    """With a longer window, or a roll-up."""
    run = owned_run(request, run_id)
    changes = {name: request.POST[name] for name in ("window", "roll_up") if name in request.POST}
    if not changes:
        messages.error(request, "Choose a window or a roll-up.")
        return redirect(run)
    return _again(request, run, lambda query: Query.from_dict(query.to_dict() | changes), "That cannot be run")


def _again(request: HttpRequest, run: Run, change: Callable[[Query], Query], refusal: str) -> HttpResponse:
    try:
        run = tabs.start_again(run, change)
    except MinerError as error:
        messages.error(request, f"{refusal}: {getattr(error, 'reason', error)}.")
    if request.POST.get("then") == "engines":
        return redirect("explore:engines", run.pk)
    view = request.GET.copy()
    if run.is_endless:
        view.pop("window", None)  # a new run on a stream numbers its windows afresh
    return redirect(f"{run.get_absolute_url()}?{view.urlencode()}".rstrip("?"))
