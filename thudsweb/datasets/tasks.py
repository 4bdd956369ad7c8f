"""The import task, and the sweep that makes up for lost workers and messages."""

from contextlib import suppress
from datetime import timedelta

from django.db.models import RestrictedError
from django.utils import timezone

from thudsweb.celery import app, enqueue
from thudsweb.datasets import folders, importer, scratch
from thudsweb.datasets.models import Import, LedgerVersion

# A run that was being started at the moment of the change may still come to use the old version.
KEEP_REPLACED = timedelta(minutes=1)


@app.task
def import_files(job_id: str, token: int) -> None:
    importer.run(job_id, token)


def recover() -> None:
    """Send again every import that no worker holds, and delete the old versions and files that nothing uses."""
    now = timezone.now()
    for job in Import.lost():
        enqueue(import_files, str(job.pk), job.token)
    for version in LedgerVersion.objects.filter(replaced__lt=now - KEEP_REPLACED, runs=None):
        with suppress(RestrictedError):
            version.delete()
    folders.remove_marked()
    scratch.remove_abandoned()
