"""A dataset, and the versions of its ledger."""

import shutil
import uuid
from functools import lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from django.conf import settings
from django.db import models, transaction
from django.db.models.signals import post_delete
from django.dispatch import receiver
from django.urls import reverse

if TYPE_CHECKING:
    from miner.ledger import Ledger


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
    summary = models.JSONField(default=dict)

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


class LedgerVersion(models.Model):
    """One import's outcome. It never changes, so a run stays true to what it mined when the dataset moves on."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="versions")
    created = models.DateTimeField(auto_now_add=True)

    @property
    def folder(self) -> Path:
        return dataset_folder(self.dataset_id) / "ledgers" / str(self.pk)

    def open(self) -> "Ledger":
        return _load(self.folder)


def dataset_folder(dataset_id: uuid.UUID) -> Path:
    return Path(settings.THUDS_HOME) / "datasets" / str(dataset_id)


@lru_cache(maxsize=8)
def _load(folder: Path) -> "Ledger":
    from miner.ledger import Ledger

    return Ledger.load(folder)


@receiver(post_delete, sender=Dataset)
@receiver(post_delete, sender=LedgerVersion)
def _remove_files(instance: Dataset | LedgerVersion, **_: Any) -> None:
    transaction.on_commit(_load.cache_clear)
    transaction.on_commit(partial(shutil.rmtree, instance.folder, ignore_errors=True))
