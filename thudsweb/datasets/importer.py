"""One attempt at an import. It works in a folder of its own, and changes the dataset in one step or not at all."""

import logging
import shutil
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Self

from django.db import DatabaseError, InterfaceError, OperationalError, connection, transaction

from miner.errors import InputError
from miner.readers import Question
from thudsweb.datasets import previews, versions
from thudsweb.datasets.labels import as_control, for_page
from thudsweb.datasets.models import Dataset, Import
from thudsweb.leases import LeaseLost
from thudsweb.server import disk

log = logging.getLogger(__name__)

BEAT_SECONDS = 0.5
MOST_ATTEMPTS = 3
WAIT_FOR_DISK_SECONDS = 15
DISK_FULL = "The server's disk is full. The import goes on by itself when there is room."
GAVE_UP = f"The import stopped its worker {MOST_ATTEMPTS} times, most likely for lack of memory. Try fewer lines."


def run(job_id: str, token: int) -> None:
    job = Import.claim(job_id, token)
    if job is None:
        return
    dataset_id, folder = job.dataset_id, job.folder / str(job.token)
    log.info("dataset=%s import attempt %d", dataset_id, job.attempts + 1)
    try:
        if job.attempts >= MOST_ATTEMPTS:
            raise InputError(GAVE_UP)
        with _Heartbeat(job) as heartbeat:
            _import(job, folder, heartbeat)
    except InputError as error:
        _stop(job, error)
    except Exception as error:
        if disk.is_full(error):
            shutil.rmtree(folder, ignore_errors=True)
            with suppress(LeaseLost):
                job.renew(stage=DISK_FULL)
                job.release(WAIT_FOR_DISK_SECONDS)
        elif isinstance(error, LeaseLost | OperationalError | InterfaceError):
            # A cancelled import is owed nothing, and the sweep sends any other again once its lease has run out.
            log.info("dataset=%s import interrupted: %s", dataset_id, type(error).__name__)
        elif _stop(job, InputError(previews.UNEXPECTED)):
            previews.log_fault(error, f"dataset={dataset_id} import")
    finally:
        # Writing may have made the folders again after a cancellation or a deletion removed them.
        if not Import.objects.filter(pk=job_id).exists():
            kept = Dataset.objects.filter(pk=dataset_id).exists()
            shutil.rmtree(job.folder if kept else Dataset(pk=dataset_id).folder, ignore_errors=True)


def _import(job: Import, folder: Path, heartbeat: "_Heartbeat") -> None:
    dataset = job.dataset
    change = versions.Change.waiting(dataset)
    reading = versions.read(dataset, change, folder, heartbeat.report)
    heartbeat.report(1, "Storing the baskets")
    draft = versions.draft(dataset, change, reading, folder)
    with _ending(job) as owed:
        if owed is None:
            return
        versions.publish(owed, draft)
    log.info("dataset=%s is ready with %d baskets", dataset.pk, reading.ledger.size)


def _stop(job: Import, problem: InputError) -> bool:
    """Put the problem to the user, and say whether anyone was still waiting. It may quote the file: never log it."""
    with _ending(job) as owed:
        if owed is None:
            return False
        if isinstance(problem, Question):
            owed.status, owed.question = Dataset.Status.NEEDS_MAPPING, problem.to_dict(as_control)
            owed.save()
        else:
            owed.error = for_page(problem.message).replace("\0", "")
            owed.settle(Dataset.Status.FAILED)
            for upload in owed.uploads.filter(imported=False):
                # A delimiter that the user chose may be the cause.
                is_guessed = "delimiter" not in owed.options | upload.chosen
                if is_guessed and previews.is_beyond_mending(problem.message, upload.name):
                    upload.delete()
    log.info("dataset=%s import stopped: %s", job.dataset_id, type(problem).__name__)
    return True


@contextmanager
def _ending(job: Import) -> Iterator[Dataset | None]:
    """End the import, and give its dataset, locked; or None if the lease has been lost."""
    with transaction.atomic():
        dataset = Dataset.objects.select_for_update().filter(pk=job.dataset_id).first()
        ended, _ = job.held.delete()
        yield dataset if ended else None


class _Heartbeat(threading.Thread):
    """Renews the lease and stores the progress, also while the reader is inside one long query."""

    def __init__(self, job: Import) -> None:
        super().__init__(daemon=True)
        self._job = job
        self._state = {"progress": 0.0, "stage": "Opening the files"}
        self._finished = threading.Event()
        self._is_lost = False

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._finished.set()
        self.join()

    def report(self, progress: float, stage: str) -> None:
        if self._is_lost:
            raise LeaseLost
        self._state = {"progress": progress, "stage": stage[:200]}

    def run(self) -> None:
        try:
            while not self._finished.wait(BEAT_SECONDS):
                with suppress(DatabaseError):
                    self._job.renew(**self._state)
        except LeaseLost:
            self._is_lost = True
        finally:
            connection.close()
