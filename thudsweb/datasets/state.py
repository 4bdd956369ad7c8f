"""A dataset and a preview as the API gives them. Amounts are exact, so write these with `to_json`."""

from collections.abc import Iterable
from datetime import timedelta
from decimal import Decimal
from typing import Any

from django.utils import timezone

from miner.readers import Preview
from thudsweb.datasets.choices import Scope
from thudsweb.datasets.importer import DISK_FULL
from thudsweb.datasets.labels import as_control, for_page
from thudsweb.datasets.models import Dataset, Import, Upload
from thudsweb.datasets.profile import first_baskets, summarise

PATIENCE = timedelta(seconds=5)
NO_WORKER = "No worker has taken this up yet. It starts by itself when a worker is free and can reach the queue."


def outline(dataset: Dataset) -> dict[str, Any]:
    """What a list shows, with no further query."""
    return {
        "id": str(dataset.pk),
        "url": dataset.get_absolute_url(),
        "name": dataset.name,
        "kind": dataset.kind,
        "status": dataset.status,
        "created": dataset.created.isoformat(),
        **_with_exact_total(dataset.summary),
    }


def describe(dataset: Dataset) -> dict[str, Any]:
    version, scope = dataset.current, Scope.of(dataset)
    return outline(dataset) | {
        "error": dataset.error or None,
        "question": dataset.question,
        "progress": progress(dataset),
        "options": scope.options,
        "files": files(scope.uploads, dataset.lookups),
        "mapping": version and version.mapping,
        "reconciliation": version and reconciliation(version.reconciliation),
        "added": _with_exact_total(version.added) if version and version.added else None,
        "notes": version.notes if version else [],
    }


def progress(dataset: Dataset) -> dict[str, Any] | None:
    if dataset.status != Dataset.Status.IMPORTING:
        return None
    # The import may have ended since the dataset was loaded.
    job = Import.objects.filter(dataset=dataset).first() or Import(stage="Finishing", progress=1)
    is_untouched = job.leased_until is None and job.stage != DISK_FULL
    unattended = timezone.now() - (job.offered if is_untouched else job.leased_until or timezone.now()) > PATIENCE
    return {"fraction": job.progress, "stage": NO_WORKER if unattended else job.stage or "Starting"}


def files(uploads: Iterable[Upload], lookups: list[str]) -> list[dict[str, Any]]:
    return [
        {"id": str(each.pk), "name": each.name, "size": each.size, "lookup": str(each.pk) in lookups}
        | {"imported": each.imported, "options": each.chosen}
        for each in uploads
    ]


def reconciliation(stored: dict[str, Any] | None) -> dict[str, Any] | None:
    if stored is None:
        return None
    entries = [entry | {"value": Decimal(entry["value"])} for entry in stored["entries"]]
    return stored | {"value": Decimal(stored["value"]), "entries": entries}


def describe_preview(preview: Preview) -> dict[str, Any]:
    reading = preview.reading
    return {
        "mapping": preview.mapping.to_dict(),
        "columns": preview.columns,
        "rows": preview.rows,
        "sheets": preview.sheets,
        "encoding": preview.encoding,
        "question": preview.question and preview.question.to_dict(as_control),
        "error": preview.error and for_page(preview.error),
        "summary": reading and _with_exact_total(summarise(reading.ledger)),
        "baskets": first_baskets(reading.ledger) if reading else [],
        "reconciliation": reading and reading.reconciliation.to_dict(),
        "notes": [for_page(note) for note in reading.notes] if reading else [],
    }


def _with_exact_total(summary: dict[str, Any]) -> dict[str, Any]:
    return summary | ({"total": Decimal(summary["total"])} if summary.get("total") else {})
