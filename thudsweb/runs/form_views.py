"""The page that starts a run, and the look-ups that it makes while the user types."""

from dataclasses import replace
from itertools import islice
from uuid import UUID

import numpy as np
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse, QueryDict
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from miner.analysis import suggest
from miner.data.catalog import fold
from miner.engines import ENGINES
from miner.errors import MinerError, QueryError
from miner.mining.schedule import Schedule
from miner.output import limits
from miner.query import Query
from thudsweb.access.auth import user_of
from thudsweb.datasets.lookup import owned_dataset
from thudsweb.datasets.models import Dataset, LedgerVersion
from thudsweb.runs import tabs
from thudsweb.runs.execution.sources import basket_log
from thudsweb.runs.forms import RunForm
from thudsweb.runs.lookup import owned_run
from thudsweb.streams.services import suggested_query

MOST_MATCHES = 20


@require_http_methods(["GET", "HEAD", "POST"])
def new(request: HttpRequest, dataset_id: UUID) -> HttpResponse:
    dataset = owned_dataset(request, dataset_id)
    if not dataset.is_stream and dataset.current is None:
        return redirect(dataset)
    ledger = None if dataset.is_stream else dataset.ledger()
    suggestion = suggest.suggest(ledger) if ledger else suggest.Suggestion(suggest.bundles(suggested_query(dataset)))
    query, pace, reasons = suggestion
    opening = {"name": "", "rank": "excess", "follow": True}
    if "from" in request.GET:
        earlier = owned_run(request, _run_id(request.GET["from"]))
        query = (tabs.started(earlier, "utility") or earlier).query
        pace, reasons = earlier.pace, ()
        opening = {"name": earlier.name, "rank": earlier.query.rank, "follow": earlier.follow}

    form = RunForm(dataset, query, pace, _submitted(request))
    form.initial.update(opening)
    if form.is_valid():
        options = {name: form.cleaned_data[name] for name in ("pace", "name", "follow") if name in form.fields}
        try:
            _check_exclusions(dataset, form.query)
            return redirect(tabs.start(user_of(request), dataset, form.queries(_settled(dataset, form)), **options))
        except MinerError as error:
            form.refuse(error)

    bundles = suggestion.query
    picked = {*bundles.without_items, *query.with_items, *query.without_items}
    picked |= {*form.data.get("with_items", "").splitlines(), *form.data.get("without_items", "").splitlines()}
    data = {
        "bundles": {name: getattr(bundles, name) for name in ("min_baskets", "without_items", "roll_up")},
        "names": [[label, limits.name_of(label, ledger.catalog)] for label in picked] if ledger else [],
        "isSuggested": not form.is_bound and "from" not in request.GET,
    }
    context = {"dataset": dataset, "form": form, "engines": ENGINES, "data": data}
    return render(request, "runs/new.html", context | {"reasons": () if form.is_bound else reasons})


@require_POST
def outline(request: HttpRequest, dataset_id: UUID) -> HttpResponse:
    """How many windows the form's settings give, and the minimum of baskets that suits them."""
    version = _stored(request, dataset_id)
    form = RunForm(version.dataset, Query(), 0, request.POST.dict() | {"pace": "0"})
    if not form.is_valid():
        return JsonResponse({})
    try:
        schedule = Schedule(basket_log(version, form.query), form.query)
    except MinerError as error:
        return JsonResponse({"problem": getattr(error, "reason", str(error))})
    baskets = int(np.median(suggest.window_sizes(schedule)))
    return JsonResponse({"windows": schedule.windows, "baskets": baskets, "min_baskets": suggest.min_baskets(schedule)})


@require_safe
def matches(request: HttpRequest, dataset_id: UUID) -> HttpResponse:
    """[label, name] for the items, or the values of a kept column, that hold the typed text."""
    ledger = _stored(request, dataset_id).open()
    column = ledger.columns.get(request.GET.get("column", ""))
    labels = column.labels if column else ledger.catalog.labels
    names = labels if column else ledger.catalog.names or labels
    text = fold(request.GET.get("q", ""))
    found = (pair for pair in zip(labels, names, strict=True) if text in f"{pair[0]}\n{pair[1]}".casefold())
    return JsonResponse({"matches": list(islice(found, MOST_MATCHES))})


def _submitted(request: HttpRequest) -> QueryDict | None:
    """The button under a refusal sends more items to leave out."""
    if request.method != "POST":
        return None
    data = request.POST.copy()
    data["without_items"] = "\n".join(filter(None, [data.get("without_items"), data.get("leave_out")]))
    return data


def _check_exclusions(dataset: Dataset, query: Query) -> None:
    """Text that names no item would be shown as a limit in force, and limit nothing."""
    if dataset.current and query.without_items:
        catalog = basket_log(dataset.current, query).catalog
        if unknown := [text for text in query.without_items if not catalog.match(text)]:
            raise QueryError(
                "without_items", f"this data has no item {unknown[0]!r}; type part of its name, and pick it"
            )


def _settled(dataset: Dataset, form: RunForm) -> Query:
    """The suggested minimum is worked out again, because the form may be sent before the page has shown it."""
    if not (form.cleaned_data.get("suggest_minimum") and dataset.current):
        return form.query
    schedule = Schedule(basket_log(dataset.current, form.query), form.query)
    return replace(form.query, min_baskets=suggest.min_baskets(schedule))


def _stored(request: HttpRequest, dataset_id: UUID) -> LedgerVersion:
    dataset = owned_dataset(request, dataset_id)
    if dataset.current is None:
        raise Http404("This dataset has no stored baskets.")
    return dataset.current


def _run_id(text: str) -> UUID:
    try:
        return UUID(text)
    except ValueError:
        raise Http404("There is no such run.") from None
