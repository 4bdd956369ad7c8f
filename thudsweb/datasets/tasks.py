"""The import task, and the sweep that makes up for lost workers and messages."""

from contextlib import suppress
from datetime import timedelta

from django.db.models import RestrictedError
from django.utils import timezone

from thudsweb.celery import app, enqueue
from thudsweb.datasets import importer, scratch
from thudsweb.datasets.models import Import, LedgerVersion

RESEND_AFTER = timedelta(seconds=5)
# A run that was being started at the moment of the change may still come to use the old version.
KEEP_REPLACED = timedelta(minutes=1)


@app.task
def import_files(job_id: str) -> None:
    importer.run(job_id)


def recover() -> None:
    """Send again every import that no worker holds, and delete the old versions and files that nothing uses."""
    now = timezone.now()
    for job in Import.objects.filter(leased_until__lt=now, sent__lt=now - RESEND_AFTER):
        if Import.objects.filter(pk=job.pk, sent=job.sent).update(sent=now):
            enqueue(import_files, str(job.pk))
    for version in LedgerVersion.objects.filter(replaced__lt=now - KEEP_REPLACED, runs=None):
        with suppress(RestrictedError):
            version.delete()
    scratch.remove_abandoned()
