"""A dataset's source, how far it has been read, and its recent pulls."""

import time
from decimal import Decimal

from django.db import models
from django.utils import timezone

from miner.data.spans import Span
from thudsweb.datasets.models import Dataset
from thudsweb.scheduler import Scheduled


class Source(Scheduled):
    dataset = models.OneToOneField(Dataset, models.CASCADE, primary_key=True, related_name="source")
    connection = models.CharField(max_length=60, help_text="A name, which is looked up at each pull.")
    every = models.CharField(max_length=8, default="1h")
    paused = models.BooleanField(default=False)
    review = models.BooleanField(default=False, help_text="The first import waits until the mapping has been seen.")

    # For a database
    query = models.TextField(blank=True)
    cursor = models.CharField(max_length=200, blank=True, help_text="The column.")
    look_back = models.CharField(max_length=16, blank=True)
    position = models.CharField(max_length=64, blank=True, help_text="The cursor's highest value so far.")
    digest = models.CharField(max_length=64, blank=True, help_text="Of the rows that were last fetched.")

    # For a folder or a bucket
    pattern = models.CharField(max_length=200, blank=True)

    last_added = models.DateTimeField(null=True, help_text="When a pull last brought something new.")
    failing_since = models.DateTimeField(null=True)

    @property
    def seconds_to_next(self) -> float:
        """On the clock, in UTC: an hourly pull is on the hour, however long the last one took."""
        span, now = Span.parse(self.every), time.time()
        assert span
        return span.start(span.number(int(now)) + 1) - now

    def perform(self) -> float | None:
        from thudsweb.sources.pulling import pull

        return pull(self)


class SeenFile(models.Model):
    """A file that has been read. It is read again if its signature changes."""

    source = models.ForeignKey(Source, models.CASCADE, related_name="seen")
    key = models.TextField()
    signature = models.CharField(max_length=200)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["source", "key"], name="one_signature_for_a_file")]


class Pull(models.Model):
    source = models.ForeignKey(Source, models.CASCADE, related_name="pulls")
    at = models.DateTimeField(default=timezone.now)
    fetched = models.BigIntegerField(default=0, help_text="Rows or files that went on to the reader.")
    added = models.JSONField(null=True, help_text="Lines, baskets, items and total. The first import has none.")
    error = models.TextField(blank=True)

    class Meta:
        ordering = ["-pk"]

    @property
    def brought_something(self) -> bool:
        if self.added is None:
            return bool(self.fetched)
        return bool(self.added["lines"] or self.added["baskets"] or Decimal(self.added["total"]))
