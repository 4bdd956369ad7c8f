"""A dataset, the versions of its ledger, its uploaded files, and its import while there is one."""

import re
import uuid
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from django.conf import settings
from django.core.serializers.json import DjangoJSONEncoder
from django.db import models, transaction
from django.db.models.signals import post_delete
from django.dispatch import receiver
from django.urls import reverse
from django.utils import timezone

from thudsweb.datasets import folders, ledgers
from thudsweb.leases import Job

if TYPE_CHECKING:
    from miner.data.ledger import Ledger

LEFT_OUT = "left-out.csv"
# An escaped backslash is matched too, so that the text after it is not taken for an escape.
_ESCAPE = re.compile(r"\\\\|\\u0000")


class Encoder(DjangoJSONEncoder):
    """PostgreSQL refuses a NUL, which a label or a column's name may hold."""

    def encode(self, o: Any) -> str:
        return _ESCAPE.sub(lambda found: r"\ufffd" if found[0] == r"\u0000" else found[0], super().encode(o))


class Dataset(models.Model):
    """Baskets that runs can mine: read from files, or arriving on a stream."""

    class Kind(models.TextChoices):
        FILE = "file"
        SIMULATED = "simulated"
        PUSHED = "pushed"

    class Status(models.TextChoices):
        IMPORTING = "importing"
        NEEDS_MAPPING = "needs_mapping"
        READY = "ready"
        FAILED = "failed"

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="datasets")
    name = models.CharField(max_length=200)
    kind = models.CharField(max_length=16, choices=Kind, default=Kind.FILE)
    status = models.CharField(max_length=16, choices=Status, default=Status.IMPORTING)
    created = models.DateTimeField(auto_now_add=True)

    # What new runs mine, and its headline figures. Both stay as they are until a later import has succeeded.
    current = models.ForeignKey("LedgerVersion", models.SET_NULL, null=True, related_name="+")
    summary = models.JSONField(default=dict, encoder=Encoder)

    # How the files are to be read next, and what stopped the last attempt.
    options = models.JSONField(
        default=dict, encoder=Encoder, help_text="ReadOptions.to_dict(): the user's choices, without guesses."
    )
    lookups = models.JSONField(
        default=list, encoder=Encoder, help_text="The ids of the uploads that are lookup tables."
    )
    question = models.JSONField(null=True, encoder=Encoder)
    error = models.TextField(blank=True)

    class Meta:
        ordering = ["-created"]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("streams:detail" if self.is_stream else "datasets:detail", args=[self.pk])

    @property
    def is_stream(self) -> bool:
        return self.kind != self.Kind.FILE

    @property
    def folder(self) -> Path:
        return dataset_folder(self.pk)

    def ledger(self) -> "Ledger":
        if self.current is None:
            raise LookupError(f"Dataset {self.pk} has no ledger.")
        return self.current.open()

    def enter(self, status: str) -> None:
        """Save the new status, forgetting what stopped the last import."""
        self.status, self.question, self.error = status, None, ""
        self.save()

    def settle(self, otherwise: str) -> None:
        """Give up a change: go back to the current version and its files, or with none, to the status `otherwise`."""
        self.status = self.Status.READY if self.current or self.is_stream else otherwise
        if self.current:
            self.options, self.lookups = self.current.options, self.current.lookups
            self.uploads.filter(imported=False).delete()
            self.uploads.update(leaving=False, proposed=None)
        self.save()


class LedgerVersion(models.Model):
    """One import's outcome. It never changes, so a run stays true to what it mined when the dataset moves on."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="versions")
    created = models.DateTimeField(auto_now_add=True)
    replaced = models.DateTimeField(null=True, db_index=True)

    options = models.JSONField(default=dict, encoder=Encoder)
    lookups = models.JSONField(default=list, encoder=Encoder)
    mapping = models.JSONField(default=dict, encoder=Encoder, help_text="The options with the guesses filled in.")
    reconciliation = models.JSONField(null=True, encoder=Encoder)
    notes = models.JSONField(default=list, encoder=Encoder)
    profile = models.JSONField(default=dict, encoder=Encoder)
    added = models.JSONField(default=dict, encoder=Encoder, help_text="How it differs from the version before.")

    @property
    def folder(self) -> Path:
        return dataset_folder(self.dataset_id) / "ledgers" / str(self.pk)

    @property
    def left_out(self) -> Path:
        return self.folder / LEFT_OUT

    def open(self) -> "Ledger":
        return ledgers.load(self.folder)


class Upload(models.Model):
    """A file as it was sent. Its name is only ever shown: on disk it goes by its id."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="uploads")
    position = models.IntegerField(help_text="Files without times are streamed in this order.")
    name = models.CharField(max_length=255)
    size = models.BigIntegerField()
    imported = models.BooleanField(default=False)
    delivery = models.IntegerField(default=0, help_text="Files that were sent together have the same number.")
    options = models.JSONField(default=dict, encoder=Encoder, help_text="Reading options for this file alone.")
    proposed = models.JSONField(null=True, encoder=Encoder, help_text="Its options once the waiting change succeeds.")
    leaving = models.BooleanField(default=False, help_text="It goes when the waiting change has succeeded.")

    class Meta:
        ordering = ["position"]

    @property
    def chosen(self) -> dict[str, Any]:
        return self.options if self.proposed is None else self.proposed

    @property
    def path(self) -> Path:
        return dataset_folder(self.dataset_id) / "uploads" / str(self.pk)


class Import(Job):
    """The reading of a dataset's files, which a worker owes."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    dataset = models.OneToOneField(Dataset, models.CASCADE, related_name="job")
    stage = models.CharField(max_length=200, blank=True)
    progress = models.FloatField(default=0)
    offered = models.DateTimeField(default=timezone.now, help_text="When it was first there for a worker to take.")

    @property
    def folder(self) -> Path:
        return dataset_folder(self.dataset_id) / "importing" / str(self.pk)


def dataset_folder(dataset_id: uuid.UUID) -> Path:
    return Path(settings.THUDS_HOME) / "datasets" / str(dataset_id)


@receiver(post_delete, sender=Dataset)
@receiver(post_delete, sender=LedgerVersion)
@receiver(post_delete, sender=Import)
def _remove_folder(instance: Dataset | LedgerVersion | Import, **_: Any) -> None:
    transaction.on_commit(partial(folders.remove, instance.folder))


@receiver(post_delete, sender=Upload)
def _remove_file(instance: Upload, **_: Any) -> None:
    transaction.on_commit(partial(instance.path.unlink, missing_ok=True))
