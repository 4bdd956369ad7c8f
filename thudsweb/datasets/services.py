"""Everything that a user can do to a dataset. Pages and the API both come through here."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import TYPE_CHECKING, Any
from uuid import UUID

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Max
from django.shortcuts import get_object_or_404

from miner.errors import InputError
from miner.readers import FORMAT_OPTIONS, InputFile
from thudsweb.celery import enqueue
from thudsweb.datasets import previews
from thudsweb.datasets.choices import Scope
from thudsweb.datasets.models import Dataset, Import, LedgerVersion, Upload
from thudsweb.datasets.profile import profile, summarise
from thudsweb.datasets.receiving import DeliveredFiles, Received
from thudsweb.datasets.tasks import import_files

if TYPE_CHECKING:
    from miner.data.ledger import Ledger

# Enough of a dataset's first files to show what its sales look like.
PREVIEWED_FILES = 20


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


def create(owner: User, delivery: DeliveredFiles) -> Dataset:
    """Store the files and start to import them. Files that no mapping could mend are refused, and nothing is kept."""
    _refuse_unreadable(delivery.sales, delivery.options)
    name = _tidy(delivery.title) or _name_for(delivery.sales)
    dataset = Dataset(owner=owner, name=name, options=delivery.options)
    with _new_folder(dataset), transaction.atomic():
        dataset.save()
        with storing(dataset, delivery.files):
            _go_on(dataset, delivery)
    return dataset


def append(dataset: Dataset, delivery: DeliveredFiles, replacing: UUID | None = None) -> None:
    """Add files, or put one in the place of another. The dataset stays as it is until they have been imported."""
    _refuse_unless_idle(dataset)
    if replacing and len(delivery.files) > 1:
        raise InputError("Send one file to replace one file.")
    columns = _refuse_unreadable(delivery.sales, dataset.options | {"sheet": None} | delivery.options)
    if not replacing and _are_lookup_tables(dataset, delivery, columns):
        delivery = delivery._replace(files=[file._replace(is_lookup=True) for file in delivery.files])
    with locked(dataset):
        _refuse_unless_idle(dataset)
        old = _upload(dataset, replacing) if replacing else None
        with storing(dataset, delivery.files, old) as uploads:
            sales = [each for each in uploads if str(each.pk) not in dataset.lookups]
            _choose(Scope(dataset, uploads, sales if dataset.current else []), dataset.options | delivery.options)
            if old:
                _take_out(dataset, old)
            _go_on(dataset, delivery)


def _are_lookup_tables(dataset: Dataset, delivery: DeliveredFiles, columns: list[str]) -> bool:
    """Whether the files only add columns to the earlier sales, so that their roles are the whole dataset's."""
    mapping = dataset.current.mapping if dataset.current else {}
    if not columns or not mapping or {mapping["item"], *mapping["order"]} <= set(columns):
        return False
    new = [InputFile(file.path, file.name, None, next_delivery(dataset), file.is_lookup) for file in delivery.files]
    first = previews.sources(dataset.uploads.all()[:PREVIEWED_FILES], dataset.lookups)
    preview = previews.look(first + new, dataset.options, shown=new)
    return bool(first) and not (preview.error or preview.is_of_shown)


def remove_file(dataset: Dataset, file_id: UUID) -> None:
    """Read the dataset again without this file, which is deleted when that has succeeded."""
    with locked(dataset):
        _refuse_unless_idle(dataset)
        upload = _upload(dataset, file_id)
        staying = dataset.uploads.filter(leaving=False, **{"imported": True} if upload.imported else {})
        if (upload.imported or not dataset.current) and not staying.exclude(
            pk__in=[file_id, *dataset.lookups]
        ).exists():
            raise Conflict("This is the dataset's only file of sales. Replace it, or delete the dataset.")
        _take_out(dataset, upload)
        if upload.imported:
            _queue(dataset)
        elif dataset.current and not dataset.uploads.filter(imported=False).exists():
            cancel_import(dataset)
        else:
            dataset.enter(Dataset.Status.NEEDS_MAPPING)


def _upload(dataset: Dataset, file_id: UUID) -> Upload:
    return get_object_or_404(dataset.uploads, pk=file_id, leaving=False)


def _take_out(dataset: Dataset, upload: Upload) -> None:
    dataset.lookups = [each for each in dataset.lookups if each != str(upload.pk)]
    file = dataset.uploads.filter(pk=upload.pk)
    if upload.imported:
        file.update(leaving=True)
    else:
        file.delete()


def start_import(
    dataset: Dataset, options: dict[str, Any], lookups: Sequence[str] | None = None, files: Sequence[str] | None = None
) -> None:
    """Read the files with these choices, in place of any earlier ones. See `Scope` for the `files` they are for."""
    with locked(dataset):
        _refuse_unless_idle(dataset)
        dataset.lookups = checked_lookups(dataset, lookups)
        _choose(Scope.of(dataset, files), options)
        _queue(dataset)


def _choose(scope: Scope, options: dict[str, Any]) -> None:
    scope.dataset.options, own = scope.split(options)
    Upload.objects.filter(pk__in=[each.pk for each in scope.files]).update(proposed=own)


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


def _refuse_unreadable(sales: list[Received], options: dict[str, Any]) -> list[str]:
    """Refuse files that no mapping can mend, and return the columns of any others."""
    if not sales:
        return []
    formats = {option: options[option] for option in (*FORMAT_OPTIONS, "shape") if option in options}
    start = previews.look([InputFile(file.path, file.name) for file in sales], formats)
    is_broken = any(previews.is_beyond_mending(start.error or "", each.name) for each in sales)
    if start.error and (is_broken or (not start.rows and len(start.sheets) < 2)):
        raise InputError(start.error)
    return start.columns


def _go_on(dataset: Dataset, delivery: DeliveredFiles) -> None:
    if delivery.review:
        dataset.enter(Dataset.Status.NEEDS_MAPPING)
    else:
        _queue(dataset)


def next_delivery(dataset: Dataset) -> int:
    """Files that wait for one import are one delivery."""
    return dataset.uploads.filter(imported=True).aggregate(last=Max("delivery", default=-1))["last"] + 1


@contextmanager
def storing(dataset: Dataset, files: Sequence[Received], instead_of: Upload | None = None) -> Iterator[list[Upload]]:
    """Move the files into the dataset's folder, and remove them again if the block fails."""
    if instead_of:
        first, delivery = instead_of.position, instead_of.delivery
    else:
        first, delivery = (
            dataset.uploads.aggregate(last=Max("position", default=-1))["last"] + 1,
            next_delivery(dataset),
        )
    with ExitStack() as undo:
        (dataset.folder / "uploads").mkdir(mode=0o700, exist_ok=True)
        uploads = []
        for position, file in enumerate(files, first):
            size = file.path.stat().st_size
            upload = Upload(dataset=dataset, position=position, delivery=delivery, name=file.name, size=size)
            undo.callback(upload.path.unlink, missing_ok=True)
            shutil.move(file.path, upload.path)
            uploads.append(upload)
            if file.is_lookup or (instead_of and str(instead_of.pk) in dataset.lookups):
                dataset.lookups.append(str(upload.pk))
        yield Upload.objects.bulk_create(uploads)
        undo.pop_all()


def _queue(dataset: Dataset) -> None:
    dataset.enter(Dataset.Status.IMPORTING)
    job = Import.objects.create(dataset=dataset)
    transaction.on_commit(partial(enqueue, import_files, str(job.pk), job.token))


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
