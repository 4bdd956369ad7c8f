"""A run, the windows that it has mined, the ranges that it has still to mine, and the workers that are alive."""

import uuid
from dataclasses import fields
from functools import cached_property
from typing import Any

from django.conf import settings
from django.db import models
from django.db.models import F
from django.urls import reverse
from django.utils import timezone

from miner.output import limits
from miner.query import Query
from thudsweb.runs.fields import CompressedField


class RunQuerySet(models.QuerySet["Run"]):
    def change(self, **values: Any) -> int:
        """Update, and mark the runs as changed for the pages that watch them."""
        return self.update(revision=F("revision") + 1, **values)


class Run(models.Model):
    """Readers see the windows from `first_window` up to `next_window`: always in order, with none missing."""

    class Status(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        PAUSED = "paused"
        DONE = "done"
        CANCELLED = "cancelled"
        FAILED = "failed"

    ACTIVE = (Status.QUEUED, Status.RUNNING)
    UNFINISHED = (*ACTIVE, Status.PAUSED)

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="runs")
    dataset = models.ForeignKey("datasets.Dataset", models.CASCADE, related_name="runs")
    version = models.ForeignKey("datasets.LedgerVersion", models.RESTRICT, null=True, related_name="runs")
    name = models.CharField(max_length=200, blank=True)
    settings = models.JSONField(help_text="Query.to_dict()")
    pace = models.FloatField(default=0, help_text="Seconds between windows; 0 is full speed.")
    share_token = models.CharField(max_length=64, blank=True)

    status = models.CharField(max_length=10, choices=Status, default=Status.QUEUED, db_index=True)
    error = models.TextField(blank=True)
    compiling = models.BooleanField(default=False)
    first_window = models.BigIntegerField(default=0)
    next_window = models.BigIntegerField(default=0)
    total_windows = models.BigIntegerField(null=True, help_text="None on a stream.")
    mining_seconds = models.FloatField(default=0)
    revision = models.BigIntegerField(default=0)

    created = models.DateTimeField(default=timezone.now)
    mined_at = models.DateTimeField(null=True, help_text="When the newest window was mined.")
    finished = models.DateTimeField(null=True)

    objects = RunQuerySet.as_manager()

    class Meta:
        ordering = ["-created"]

    def __str__(self) -> str:
        return self.name or self.question

    def get_absolute_url(self) -> str:
        return reverse("runs:detail", args=[self.pk])

    @cached_property
    def query(self) -> Query:
        """A stored setting that this release lacks is passed over, so that the run can still be listed and read."""
        return Query.from_dict({each.name: self.settings.get(each.name) for each in fields(Query)})

    @property
    def question(self) -> str:
        return limits.summary(self.query)

    @property
    def is_endless(self) -> bool:
        return self.version_id is None

    @property
    def share_url(self) -> str | None:
        return f"{self.get_absolute_url()}?share={self.share_token}" if self.share_token else None

    def shown(self) -> "models.QuerySet[Window]":
        """The windows that readers may see. A worker on a later range may have stored others already."""
        return self.windows.filter(index__gte=self.first_window, index__lt=self.next_window).order_by("index")


class Window(models.Model):
    """Both columns hold finished JSON, which is served without being parsed."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="windows", db_index=False)
    index = models.BigIntegerField()
    size = models.BigIntegerField(help_text="The length of `body`, uncompressed.")
    # Before `body`, so that SQLite reads it without walking the pages of a long answer.
    summary = models.BinaryField()
    body = CompressedField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["run", "index"], name="one_window_per_index")]


class Range(models.Model):
    """The windows from `next` up to `stop` that a run has still to mine. One worker at a time holds its lease.

    `ticket` grows whenever the range changes hands. A message or a write with an older ticket has no effect.
    """

    run = models.ForeignKey(Run, models.CASCADE, related_name="ranges")
    next = models.BigIntegerField()
    stop = models.BigIntegerField(null=True)
    ticket = models.BigIntegerField(default=0)
    leased_until = models.DateTimeField(null=True)
    due = models.DateTimeField(null=True, default=timezone.now, help_text="When to look at it; None while leased.")
    begun_at = models.DateTimeField(null=True, help_text="When its last window was begun, which sets the pace.")
    attempts = models.IntegerField(default=0, help_text="Leases in a row that ended with the worker's death.")


class Worker(models.Model):
    """A worker's heartbeat. `lanes` is how many ranges it mines at once without slowing other work."""

    name = models.CharField(max_length=300, primary_key=True)
    lanes = models.IntegerField()
    seen = models.DateTimeField()
