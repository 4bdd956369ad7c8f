"""Making a dataset's next version: read its files, write a draft, then publish that in the caller's transaction."""

from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from functools import partial
from pathlib import Path
from typing import Any

from django.db import transaction
from django.db.models import RestrictedError
from django.utils import timezone

from miner import readers
from miner.data.ledger import HISTORY
from miner.readers import FORMAT_OPTIONS, EarlierFilesNeeded, InputFile, Limits, Reading, ReadOptions
from miner.readers.reading import Progress
from thudsweb.datasets import folders, previews
from thudsweb.datasets.labels import for_page
from thudsweb.datasets.models import LEFT_OUT, Dataset, LedgerVersion
from thudsweb.datasets.profile import profile, summarise

# The columns are guessed from this many lines, so a smaller dataset is guessed afresh with the new files.
FEW_LINES = 1_000
# Replaced versions that no run uses yet are kept for a minute, but no more than these.
SPARE_VERSIONS = 2
NAMED_FILES = 5


@dataclass
class Change:
    """The files that a version is read from. The `earlier` ones are to be read just as they were last time."""

    earlier: list[InputFile]
    new: list[InputFile]
    is_discarded: bool
    # For saying what changed.
    names: list[str]
    removed: list[str]

    @classmethod
    def waiting(cls, dataset: Dataset) -> "Change":
        uploads, current = list(dataset.uploads.all()), dataset.current
        old, files = [each for each in uploads if each.imported], [each for each in uploads if not each.leaving]
        only_adds = (
            current is not None
            and dataset.options == current.options
            and all(each.chosen == each.options and not each.leaving for each in old)
            and {str(each.pk) for each in old}.isdisjoint(set(dataset.lookups) ^ set(current.lookups))
        )
        sources, count = previews.sources(files, dataset.lookups), len(old) if only_adds else 0
        names, removed = (
            [each.name for each in files if not each.imported],
            [each.name for each in uploads if each.leaving],
        )
        return cls(sources[:count], sources[count:], bool(current) and not old, names, removed)


@dataclass
class Draft:
    version: LedgerVersion
    summary: dict[str, Any]
    folder: Path
    keeps_files: bool


def read(dataset: Dataset, change: Change, scratch: Path, progress: Progress) -> Reading:
    """Onto the current ledger where that gives the same, and otherwise from all the files."""
    (scratch / "ledger").mkdir(parents=True, exist_ok=True)
    limits = Limits(files=Limits.files + len(change.earlier) + len(change.new))
    run = partial(
        readers.read, left_out=scratch / "ledger" / LEFT_OUT, progress=progress, limits=limits, scratch=scratch
    )
    options = ReadOptions.from_dict(dataset.options)
    if current := dataset.current:
        ledger = current.open()
        if change.is_discarded:
            return run(change.new, appending_options(dataset, dataset.options), onto=ledger)
        if change.earlier and change.new and readers.has_history(ledger) and dataset.summary["lines"] > FEW_LINES:
            with suppress(EarlierFilesNeeded):
                return run(change.new, options, onto=ledger)
    return run(change.earlier + change.new, options)


def appending_options(dataset: Dataset, options: dict[str, Any]) -> ReadOptions:
    """A ledger with no history does not know its mapping. What it was only guessed to lack is guessed again."""
    if dataset.current is None or readers.has_history(dataset.ledger()):
        return ReadOptions.from_dict(options)
    afresh = (*FORMAT_OPTIONS, "reused_orders")
    mapping = {option: choice for option, choice in dataset.current.mapping.items() if choice and option not in afresh}
    return ReadOptions.from_dict(mapping | options)


def draft(dataset: Dataset, change: Change, reading: Reading, scratch: Path) -> Draft:
    folder = scratch / "ledger"
    reading.ledger.save(folder)
    is_partial = dataset.current is not None and not reading.ledger.history
    lines = reading.reconciliation.kept_lines + (dataset.summary["lines"] if is_partial else 0)
    summary = summarise(reading.ledger) | {"lines": lines}
    version = LedgerVersion(
        dataset=dataset,
        options=dataset.options,
        lookups=dataset.lookups,
        mapping=reading.mapping.to_dict(),
        reconciliation=reading.reconciliation.to_dict() | {"appended_only": is_partial},
        notes=[for_page(note) for note in reading.notes],
        profile=profile(reading.ledger),
    )
    if dataset.current:
        version.added = _difference(dataset.summary, summary) | {
            "files": change.names[:NAMED_FILES],
            "more_files": max(len(change.names) - NAMED_FILES, 0),
            "removed": change.removed,
            "entries": changed_entries(dataset.current, reading),
        }
    return Draft(version, summary, folder, keeps_files=not change.is_discarded)


def changed_entries(before: LedgerVersion, reading: Reading) -> list[dict[str, Any]]:
    """How many more lines have met each fate."""
    lines = {entry[:2]: entry.lines for entry in reading.reconciliation.entries}
    if reading.ledger.history and before.reconciliation:
        for entry in before.reconciliation["entries"]:
            fate = entry["kind"], entry["reason"]
            lines[fate] = lines.get(fate, 0) - entry["lines"]
    return [{"kind": kind, "reason": reason, "lines": count} for (kind, reason), count in lines.items() if count]


def _difference(before: dict[str, Any], after: dict[str, Any]) -> dict[str, Any]:
    counts = {name: after[name] - before[name] for name in ("lines", "baskets", "items")}
    is_comparable = before["measure"] == after["measure"]
    return counts | {"total": f"{Decimal(after['total']) - Decimal(before['total']):f}" if is_comparable else None}


def publish(dataset: Dataset, draft: Draft) -> None:
    """Make the draft the current version of this locked dataset."""
    version = draft.version
    version.folder.parent.mkdir(exist_ok=True)
    draft.folder.rename(version.folder)
    if dataset.current:  # its runs need only its baskets
        transaction.on_commit(partial(folders.remove, dataset.current.folder / HISTORY))
        transaction.on_commit(partial(dataset.current.left_out.unlink, missing_ok=True), robust=True)
    dataset.versions.filter(replaced=None).update(replaced=timezone.now())
    version.save()
    dataset.uploads.filter(**{"leaving": True} if draft.keeps_files else {}).delete()
    for upload in dataset.uploads.filter(proposed__isnull=False):
        upload.options, upload.proposed = upload.proposed, None
        upload.save()
    dataset.uploads.filter(imported=False).update(imported=True)
    dataset.current, dataset.summary = version, draft.summary
    dataset.enter(Dataset.Status.READY)
    for spare in dataset.versions.filter(replaced__isnull=False, runs=None).order_by("-replaced")[SPARE_VERSIONS:]:
        with suppress(RestrictedError):
            spare.delete()
