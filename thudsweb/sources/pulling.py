"""One pull. The baskets, the source's position and the record of it are stored in one transaction, or not at all."""

import logging
from importlib import import_module
from types import ModuleType

from django.db import InterfaceError, OperationalError, transaction
from django.http import Http404
from django.utils import timezone

from miner.errors import MinerError
from thudsweb.connections.addresses import Kind, require_driver
from thudsweb.connections.models import Connection
from thudsweb.connections.services import connection_for
from thudsweb.datasets import previews, pulls
from thudsweb.datasets import services as datasets
from thudsweb.datasets.labels import for_page
from thudsweb.datasets.models import Dataset
from thudsweb.datasets.scratch import scratch_folder
from thudsweb.leases import LeaseLost
from thudsweb.server import disk
from thudsweb.sources.fetched import Fetched, SourceError
from thudsweb.sources.models import Pull, SeenFile, Source

log = logging.getLogger(__name__)

KEPT_PULLS = 20
MOST_ATTEMPTS = 5
SOON_SECONDS = 2
MAPPING_SECONDS = 60
FIRST_RETRY_SECONDS = 15
GAVE_UP = f"The pull stopped its worker {MOST_ATTEMPTS} times in a row, most likely for lack of memory."
DISK_FULL = "The server's disk is full."
UNEXPECTED = "The pull met a fault in thudsweb. The server's log says where."


def pull(source: Source) -> float | None:
    """Returns the seconds until the next."""
    if source.dataset.status == Dataset.Status.IMPORTING and not awaits_first_pull(source.dataset):
        return SOON_SECONDS
    if needs_user(source.dataset):
        return None if source.paused else min(source.seconds_to_next, MAPPING_SECONDS)
    try:
        if _fetch_and_add(source):
            return SOON_SECONDS
    except datasets.Conflict:
        return SOON_SECONDS
    except (LeaseLost, Http404, Dataset.DoesNotExist):
        raise LeaseLost from None
    except Exception as error:
        _record_failure(source, _explain(source, error))
    if source.paused:
        return None
    if source.failing_since:
        # As long again as it has been failing, so that the waits double.
        failing = (timezone.now() - source.failing_since).total_seconds()
        return min(source.seconds_to_next, max(FIRST_RETRY_SECONDS, failing))
    return source.seconds_to_next


def awaits_first_pull(dataset: Dataset) -> bool:
    return dataset.current_id is None and not dataset.uploads.exists()


def needs_user(dataset: Dataset) -> bool:
    """Whether files that are already here wait for a mapping."""
    return dataset.status in (Dataset.Status.NEEDS_MAPPING, Dataset.Status.FAILED) and not awaits_first_pull(dataset)


def driver(connection: Connection) -> ModuleType:
    """`sql` or `files`, which both have `check` and `fetch`. The first needs an extra even to be imported."""
    require_driver(Kind(connection.kind))
    return import_module("thudsweb.sources.sql" if connection.is_database else "thudsweb.sources.files")


def _fetch_and_add(source: Source) -> bool:
    """Returns whether the source has more."""
    if source.attempts >= MOST_ATTEMPTS:
        raise SourceError(GAVE_UP)
    dataset = source.dataset
    connection = connection_for(dataset.owner, source.connection)
    if connection.is_database != bool(source.query):
        raise SourceError(f"{connection.name} is now another kind of connection than this source was made for.")
    if is_first := awaits_first_pull(dataset):
        # An earlier first pull may have been refused by its import, which then kept nothing.
        source.position = source.digest = ""
        source.seen.all().delete()
    with scratch_folder() as folder:
        fetched: Fetched = driver(connection).fetch(source, connection, folder)
        record = Pull(source=source, fetched=fetched.count)
        if not fetched.files:
            _commit(source, fetched, record)
        elif is_first:
            with datasets.locked(dataset), datasets.storing(dataset, fetched.files):
                _commit(source, fetched, record)
                source.held.update(last_added=record.at)
                dataset.enter(Dataset.Status.NEEDS_MAPPING)
                if not source.review:
                    datasets.start_import(dataset, dataset.options)
        else:
            record.added = added = pulls.add_files(dataset, fetched.files, lambda: _commit(source, fetched, record))
            Pull.objects.filter(pk=record.pk).update(added=added)
            if record.brought_something:
                source.held.update(last_added=record.at)
            log.info("dataset=%s pulled %d lines", dataset.pk, added["lines"])
    return fetched.has_more


@transaction.atomic
def _commit(source: Source, fetched: Fetched, record: Pull) -> None:
    source.renew(failing_since=None, **fetched.progress)
    SeenFile.objects.bulk_create(
        [SeenFile(source=source, key=key, signature=signature) for key, signature in fetched.seen.items()],
        update_conflicts=True,
        unique_fields=["source", "key"],
        update_fields=["signature"],
    )
    _save(record)
    source.failing_since = None


@transaction.atomic
def _record_failure(source: Source, reason: str) -> None:
    source.failing_since = source.failing_since or timezone.now()
    source.renew(failing_since=source.failing_since)
    _save(Pull(source=source, error=reason.replace("\0", "")))
    unfilled = Dataset.objects.filter(pk=source.pk, current=None, uploads=None)
    unfilled.update(status=Dataset.Status.FAILED, error=reason.replace("\0", ""))


def _save(record: Pull) -> None:
    """An empty pull, or one more with the same error, takes the place of the last, so the list stays worth reading."""
    earlier = list(record.source.pulls.all())
    repeats = [each for each in earlier[:1] if not each.brought_something and each.error in ("", record.error)]
    Pull.objects.filter(pk__in=[each.pk for each in (*repeats, *earlier[KEPT_PULLS - 1 :])]).delete()
    record.save()


def _explain(source: Source, error: Exception) -> str:
    """The message may quote the data, so it is not logged."""
    if disk.is_full(error):
        return DISK_FULL
    if isinstance(error, OperationalError | InterfaceError):
        raise error
    if isinstance(error, MinerError):
        log.warning("dataset=%s pull failed: %s", source.pk, type(error).__name__)
        return for_page(error.message)
    previews.log_fault(error, f"dataset={source.pk} pull")
    return UNEXPECTED
