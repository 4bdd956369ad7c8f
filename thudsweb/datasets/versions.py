"""Making a dataset's next version: read into a draft, then publish it in the caller's transaction."""

from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from typing import Any

from django.utils import timezone

from miner import readers
from miner.readers import ReadOptions
from miner.readers.reading import Progress
from thudsweb.datasets import previews
from thudsweb.datasets.labels import for_page
from thudsweb.datasets.models import LEFT_OUT, Dataset, LedgerVersion
from thudsweb.datasets.profile import profile, summarise
from thudsweb.datasets.receiving import Received


@dataclass
class Draft:
    """`keeps_files` is false once the upload has been discarded."""

    version: LedgerVersion
    summary: dict[str, Any]
    folder: Path
    keeps_files: bool


def read(dataset: Dataset, earlier: list[Received], new: list[Received], scratch: Path, progress: Progress) -> Draft:
    folder = scratch / "ledger"
    folder.mkdir(parents=True, exist_ok=True)
    onto = dataset.current.open() if dataset.current and not earlier else None
    sales, lookups = previews.split(earlier + new)
    reading = readers.read(
        sales,
        ReadOptions.from_dict(dataset.options),
        lookups=lookups,
        onto=onto,
        left_out=folder / LEFT_OUT,
        progress=progress,
        scratch=scratch,
    )
    progress(1, "Storing the baskets")
    reading.ledger.save(folder)
    earlier_lines = 0 if onto is None else dataset.summary["lines"]
    summary = summarise(reading.ledger) | {"lines": earlier_lines + reading.reconciliation.kept_lines}
    version = LedgerVersion(
        dataset=dataset,
        options=dataset.options,
        lookups=dataset.lookups,
        mapping=reading.mapping.to_dict(),
        reconciliation=reading.reconciliation.to_dict() | {"appended_only": onto is not None},
        notes=[for_page(note) for note in reading.notes],
        profile=profile(reading.ledger),
        added=_difference(dataset.summary, summary),
    )
    return Draft(version, summary, folder, keeps_files=onto is None)


def publish(dataset: Dataset, draft: Draft) -> None:
    """Make the draft the current version of this locked dataset."""
    version = draft.version
    version.folder.parent.mkdir(exist_ok=True)
    draft.folder.rename(version.folder)
    dataset.versions.filter(replaced=None).update(replaced=timezone.now())
    version.save()
    if draft.keeps_files:
        dataset.uploads.update(imported=True)
    else:
        dataset.uploads.all().delete()
    dataset.current, dataset.summary = version, draft.summary
    dataset.enter(Dataset.Status.READY)


def _difference(before: dict[str, Any], after: dict[str, Any]) -> dict[str, Any]:
    counts = {name: after[name] - before.get(name, 0) for name in ("lines", "baskets", "items")}
    return counts | {"total": f"{Decimal(after['total']) - Decimal(before.get('total', 0)):f}"}
