"""Everything that a user can do to a dataset. Pages and the API both come through here."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import TYPE_CHECKING, Any

from django.contrib.auth.models import User
from django.db import transaction
from django.shortcuts import get_object_or_404

from miner.errors import InputError
from miner.readers import ReadOptions
from thudsweb.celery import enqueue
from thudsweb.datasets import previews
from thudsweb.datasets.labels import for_page
from thudsweb.datasets.models import Dataset, Import, LedgerVersion, Upload
from thudsweb.datasets.profile import profile, summarise
from thudsweb.datasets.receiving import Delivery, Received
from thudsweb.datasets.tasks import import_files

if TYPE_CHECKING:
    from miner.data.ledger import Ledger

# Later files keep the columns and spellings that were settled, but these are worth guessing afresh.
GUESSED_AGAIN = ("encoding", "delimiter", "header", "sheet", "reused_orders")


class Conflict(InputError):
    """The dataset is in no state for this."""


def store_ledger(owner: User, name: str, ledger: "Ledger") -> Dataset:
    """A ready dataset from baskets that need no reading."""
    dataset = Dataset(owner=owner, name=name, status=Dataset.Status.READY, summary=summarise(ledger))
    version = LedgerVersion(dataset=dataset, profile=profile(ledger))
    with _new_folder(dataset):
        ledger.save(version.folder)
        with transaction.atomic():
            dataset.save()
            version.save()
            dataset.current = version
            dataset.save()
    return dataset


def create(owner: User, delivery: Delivery) -> Dataset:
    """Store the files and start to import them. Files that no mapping could mend are refused, and nothing is kept."""
    _refuse_unreadable(delivery.sales, delivery.options)
    name = _tidy(delivery.title) or _name_for(delivery.sales)
    dataset = Dataset(owner=owner, name=name, options=delivery.options)
    with _new_folder(dataset), transaction.atomic():
        dataset.save()
        _add(dataset, delivery)
    return dataset


def append(dataset: Dataset, delivery: Delivery) -> None:
    """Add files. The dataset stays as it is until they have been imported."""
    _refuse_unless_idle(dataset)
    mapping = dataset.current.mapping if dataset.current and dataset.status == Dataset.Status.READY else {}
    settled = {option: choice for option, choice in mapping.items() if option not in GUESSED_AGAIN}
    options = ReadOptions.from_dict(settled | dataset.options | delivery.options).to_dict()
    if delivery.sales:
        _refuse_unreadable(delivery.sales, options)
    with locked(dataset):
        _refuse_unless_idle(dataset)
        dataset.options = options
        _add(dataset, delivery)


def start_import(dataset: Dataset, options: dict[str, Any], lookups: Sequence[str] | None = None) -> None:
    """Read the files with these choices, in place of any earlier ones."""
    with locked(dataset):
        _refuse_unless_idle(dataset)
        dataset.options = ReadOptions.from_dict(options).to_dict()
        dataset.lookups = checked_lookups(dataset, lookups)
        _queue(dataset)


def checked_lookups(dataset: Dataset, lookups: Sequence[str] | None) -> list[str]:
    """The ids of the lookup tables: those given, or else those in force."""
    uploads = {str(upload.pk) for upload in dataset.uploads.all()}
    if not uploads:
        raise Conflict("This dataset keeps no uploaded file, so there is nothing to map.")
    if unknown := set(lookups or ()) - uploads:
        raise InputError(f"lookups: this dataset has no file with the id {min(unknown)!r}")
    return dataset.lookups if lookups is None else list(lookups)


def cancel_import(dataset: Dataset) -> None:
    """Stop any import, and go back to the baskets that the dataset had, if it had any."""
    with locked(dataset):
        Import.objects.filter(dataset=dataset).delete()
        dataset.question, dataset.error = None, ""
        dataset.settle(Dataset.Status.NEEDS_MAPPING)


def discard_uploads(dataset: Dataset) -> None:
    """Delete the files as they were sent. The baskets stay, and can no longer be mapped in another way."""
    with locked(dataset):
        if dataset.status != Dataset.Status.READY:
            raise Conflict("The files have not been imported yet. Finish or cancel the import, or delete the dataset.")
        dataset.uploads.all().delete()


def rename(dataset: Dataset, name: str) -> None:
    if not _tidy(name):
        raise InputError("A dataset needs a name.")
    with locked(dataset):
        dataset.name = _tidy(name)
        dataset.save(update_fields=["name"])


def delete(dataset: Dataset) -> None:
    """Remove the dataset, its runs and all its files."""
    with locked(dataset):
        dataset.delete()


def _refuse_unreadable(sales: list[Received], options: dict[str, Any]) -> None:
    """Refuse files that have no lines to map. Columns that do not fit can still be mended by another mapping."""
    start = previews.look(sales, {option: options[option] for option in (*GUESSED_AGAIN, "shape") if option in options})
    if start.error and not start.rows and len(start.sheets) < 2:
        raise InputError(for_page(start.error))


def _add(dataset: Dataset, delivery: Delivery) -> None:
    with storing(dataset, delivery.files):
        if delivery.review:
            dataset.enter(Dataset.Status.NEEDS_MAPPING)
        else:
            _queue(dataset)


@contextmanager
def storing(dataset: Dataset, files: Sequence[Received]) -> Iterator[None]:
    """Move the files into the dataset's folder, and remove them again if the block fails."""
    with ExitStack() as undo:
        (dataset.folder / "uploads").mkdir(mode=0o700, exist_ok=True)
        uploads = []
        for position, file in enumerate(files, dataset.uploads.count()):
            upload = Upload(dataset=dataset, position=position, name=file.name, size=file.path.stat().st_size)
            undo.callback(upload.path.unlink, missing_ok=True)
            shutil.move(file.path, upload.path)
            uploads.append(upload)
            if file.is_lookup:
                dataset.lookups.append(str(upload.pk))
        Upload.objects.bulk_create(uploads)
        yield
        undo.pop_all()


def _queue(dataset: Dataset) -> None:
    dataset.enter(Dataset.Status.IMPORTING)
    job = Import.objects.create(dataset=dataset)
    transaction.on_commit(partial(enqueue, import_files, str(job.pk)))


def _refuse_unless_idle(dataset: Dataset) -> None:
    if dataset.is_stream:
        raise Conflict("A stream takes no files.")
    if dataset.status == Dataset.Status.IMPORTING:
        raise Conflict("This dataset is being imported. Wait for that to end, or cancel it.")


@contextmanager
def locked(dataset: Dataset) -> Iterator[None]:
    with transaction.atomic():
        get_object_or_404(Dataset.objects.select_for_update(), pk=dataset.pk)
        dataset.refresh_from_db()
        yield


@contextmanager
def _new_folder(dataset: Dataset) -> Iterator[None]:
    with ExitStack() as undo:
        dataset.folder.mkdir(mode=0o700, parents=True)
        undo.callback(shutil.rmtree, dataset.folder, ignore_errors=True)
        yield
        undo.pop_all()


def _name_for(sales: list[Received]) -> str:
    """Of a few files the largest is the sales and the rest are lookups. Many are a series, named by its first."""
    leader = sales[0] if len(sales) > 5 else max(sales, key=lambda file: file.path.stat().st_size)
    return _tidy(leader.name)[:180] + (f" and {len(sales) - 1:,} more" if len(sales) > 1 else "")


def _tidy(name: str) -> str:
    return " ".join(name.replace("\0", " ").split())[:200]
