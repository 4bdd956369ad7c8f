"""A run, the windows that it has mined, what it has still to mine, and the workers that are alive."""

import uuid
from dataclasses import fields
from functools import cached_property

from django.conf import settings
from django.db import models
from django.db.models import Q
from django.urls import reverse
from django.utils import timezone

from miner.output import limits
from miner.query import Query
from thudsweb.leases import Job
from thudsweb.runs.fields import CompressedField

# Raised whenever a release answers some query differently. A run that catches up keeps only windows of this version.
ANSWERS_VERSION = 2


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
    follow = models.BooleanField(default=False, help_text="Whether it moves on to each new version of its dataset.")
    primary = models.ForeignKey("self", models.CASCADE, null=True, related_name="linked", help_text="See `group`.")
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
    news_from = models.BigIntegerField(default=0, help_text="The first window that is still to come as news.")
    answers_version = models.IntegerField(default=ANSWERS_VERSION)
    mining_seconds = models.FloatField(default=0)
    revision = models.BigIntegerField(default=0)

    created = models.DateTimeField(default=timezone.now)
    mined_at = models.DateTimeField(null=True, help_text="When the newest window was mined.")
    revised_at = models.DateTimeField(null=True, help_text="When stored windows were last replaced or withdrawn.")
    finished = models.DateTimeField(null=True)

    class Meta:
        ordering = ["-created"]

    def __str__(self) -> str:
        return self.name or self.question

    def get_absolute_url(self) -> str:
        return reverse("runs:detail", args=[self.pk])

    def get_status_display(self) -> str:  # type: ignore[no-redef]
        label = self.Status(self.status).label
        return f"{label}, newer data" if self.has_newer_data and not self.follow else label

    @cached_property
    def query(self) -> Query:
        """A stored setting that this release lacks is passed over, so that the run can still be listed and read."""
        return Query.from_dict({each.name: self.settings.get(each.name) for each in fields(Query)})

    @property
    def question(self) -> str:
        return limits.summary(self.query)

    @property
    def title(self) -> str:
        """What pages call it. Unlike `str`, it gives items their display names, which may mean opening the ledger."""
        if self.name or not (self.query.with_items or self.query.without_items) or self.version is None:
            return str(self)
        return limits.summary(self.query, self.version.open().catalog)

    @property
    def is_endless(self) -> bool:
        return self.version_id is None

    @property
    def has_newer_data(self) -> bool:
        return self.version_id != self.dataset.current_id

    @property
    def edition(self) -> float:
        """Part of the key for anything that is cached of its windows."""
        return self.revised_at.timestamp() if self.revised_at else 0

    @property
    def halted_at(self) -> int | None:
        """The window before which a linked run must stop, because its primary run has."""
        primary = self.primary
        return primary.next_window if primary and primary.status not in (*self.ACTIVE, self.Status.DONE) else None

    @property
    def group(self) -> "models.QuerySet[Run]":
        """The primary run and then those linked to it. They mine the same windows, and are steered as one."""
        primary = self.primary_id or self.pk
        return Run.objects.filter(Q(pk=primary) | Q(primary=primary)).order_by("created", "pk")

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


class Revision(models.Model):
    """A stored window whose baskets have changed. It is mined again, and replaced where it stands."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="revisions", db_index=False)
    index = models.BigIntegerField()
    mined_at = models.DateTimeField(null=True, help_text="None until it has been mined again.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["run", "index"], name="one_revision_per_window")]


class StreamOffset(models.Model):
    """A run's place in its stream."""

    run = models.OneToOneField(Run, models.CASCADE, primary_key=True, related_name="offset")
    stream = models.ForeignKey("streams.Stream", models.CASCADE, related_name="offsets")
    origin = models.BigIntegerField(null=True, help_text="The stream's number for batch 0; None before any basket.")
    joined = models.BigIntegerField(help_text="The stream's head when the run started.")
    position = models.BigIntegerField(help_text="Its head when the run last looked. Later baskets are not read.")
    missed = models.BigIntegerField(default=0, help_text="Baskets that came too late for any window that was kept.")


class Range(Job):
    """The windows from `next` up to `stop` that a run has still to mine: those not stored, and those to revise."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="ranges")
    next = models.BigIntegerField()
    stop = models.BigIntegerField(null=True)
    begun_at = models.DateTimeField(null=True, help_text="When its last window was begun, which sets the pace.")


class Worker(models.Model):
    """A worker's heartbeat. `slots` is how many ranges it mines at once without slowing other work."""

    name = models.CharField(max_length=300, primary_key=True)
    slots = models.IntegerField()
    seen = models.DateTimeField()
