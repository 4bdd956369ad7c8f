"""The dataset page, the mapping page, and their buttons."""

from collections.abc import Callable
from datetime import datetime
from typing import Any
from uuid import UUID

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST, require_safe

from miner.errors import InputError
from miner.readers import has_history
from thudsweb.datasets import charts, labels, services, state
from thudsweb.datasets.choices import Scope
from thudsweb.datasets.lookup import owned_dataset
from thudsweb.datasets.models import Dataset, LedgerVersion

MOST_RUNS = 50
FILES_A_PAGE = 10


@require_safe
def detail(request: HttpRequest, dataset_id: UUID) -> HttpResponse:
    dataset = owned_dataset(request, dataset_id)
    if dataset.is_stream:
        return redirect(dataset)
    if dataset.current is None and dataset.status != Dataset.Status.IMPORTING and dataset.uploads.exists():
        return redirect("datasets:mapping", dataset.pk)
    page = Paginator(dataset.uploads.order_by("-position"), FILES_A_PAGE).get_page(request.GET.get("files"))
    context = {
        "dataset": dataset,
        # Before its source's first pull, a dataset has no files to import.
        "progress": state.progress(dataset) if page else None,
        "page": page,
        "files": [
            row | {"leaving": each.leaving} for row, each in zip(state.files(page, dataset.lookups), page, strict=True)
        ],
    }
    if dataset.current:
        context |= _contents(dataset, dataset.current)
    return render(request, "datasets/detail.html", context)


def _contents(dataset: Dataset, version: LedgerVersion) -> dict[str, Any]:
    summary, profile = dataset.summary, version.profile
    accounts = state.reconciliation(version.reconciliation)
    span = [datetime.fromisoformat(summary[edge]).date() for edge in ("start", "end") if summary[edge]]
    return {
        "summary": summary,
        "profile": profile,
        "span": span,
        "days": span and (span[1] - span[0]).days + 1,
        "over_time": charts.over_time(profile),
        "sizes": charts.sizes(profile),
        # One number of decimals for the whole page, so that the columns line up and add up as shown.
        "digits": f"{len(summary['total'].partition('.')[2])}g",
        "reconciliation": accounts,
        "has_left_out": accounts and any(entry["kind"] != "kept" for entry in accounts["entries"]),
        "mapping": labels.in_words(version.mapping),
        "added": version.added,
        "runs": dataset.runs.filter(primary=None)[:MOST_RUNS],
    }


@require_safe
def mapping(request: HttpRequest, dataset_id: UUID) -> HttpResponse:
    dataset = owned_dataset(request, dataset_id)
    try:
        scope = Scope.of(dataset, request.GET.getlist("file") or None)
    except InputError:  # it has been removed since
        return redirect(dataset)
    if not scope.uploads or dataset.status == Dataset.Status.IMPORTING:
        return redirect(dataset)
    waiting = [each for each in scope.uploads if not each.imported]
    start = {
        "fields": labels.form_fields(),
        "options": scope.options,
        "shared": dataset.options if scope.files else {},
        "files": state.files(scope.files if request.GET else waiting or scope.uploads, dataset.lookups),
        "lookups": dataset.lookups,
        "scope": [each.pk for each in scope.files],
        "version": dataset.current_id,
        "question": dataset.question,
        "error": dataset.error if dataset.status == Dataset.Status.FAILED else "",
    }
    context = {"dataset": dataset, "start": start, "scope": scope.files, "is_append": dataset.current and waiting}
    was_kept = len(waiting) < len(scope.uploads)
    context["is_older"] = was_kept and not has_history(dataset.ledger())
    context["replaced"] = dataset.uploads.filter(leaving=True).first()
    return render(request, "datasets/mapping.html", context)


@require_safe
def imported(request: HttpRequest, dataset_id: UUID) -> HttpResponse:
    """On to the run form, with what the user would have missed by not stopping at the dataset page."""
    dataset = owned_dataset(request, dataset_id)
    if dataset.current is None or dataset.current.reconciliation is None:
        return redirect(dataset)
    lines, kept = dataset.current.reconciliation["lines"], dataset.summary["lines"]
    report = f"Imported {kept:,} lines as {dataset.summary['baskets']:,} baskets."
    if lines > kept:
        report += f" Another {lines - kept:,} were cancelled or left out; the dataset's page accounts for each."
    messages.success(request, report)
    return redirect("runs:new", dataset.pk)


def _button(action: Callable[[Dataset], None], request: HttpRequest, dataset_id: UUID, done: str = "") -> HttpResponse:
    dataset = owned_dataset(request, dataset_id)
    try:
        action(dataset)
    except InputError as error:
        messages.error(request, str(error))
    else:
        messages.success(request, done)
    return redirect(dataset if dataset.pk else "runs:home")


@require_POST
def rename(request: HttpRequest, dataset_id: UUID) -> HttpResponse:
    return _button(lambda dataset: services.rename(dataset, request.POST.get("name", "")), request, dataset_id)


@require_POST
def cancel(request: HttpRequest, dataset_id: UUID) -> HttpResponse:
    return _button(services.cancel_import, request, dataset_id)


@require_POST
def remove_file(request: HttpRequest, dataset_id: UUID, file_id: UUID) -> HttpResponse:
    return _button(lambda dataset: services.remove_file(dataset, file_id), request, dataset_id)


@require_POST
def discard(request: HttpRequest, dataset_id: UUID) -> HttpResponse:
    return _button(services.discard_uploads, request, dataset_id, "The uploaded files are deleted. The baskets stay.")


@require_POST
def delete(request: HttpRequest, dataset_id: UUID) -> HttpResponse:
    return _button(services.delete, request, dataset_id, "The dataset is deleted, with its files and runs.")
