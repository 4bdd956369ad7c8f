"""A stream and what it stores. Moments are seconds since 1970, in UTC."""

import secrets
from typing import Any
from uuid import UUID

from django.db import models
from django.db.models.signals import pre_delete
from django.dispatch import receiver

from thudsweb.datasets.models import Dataset


def new_token() -> str:
    return f"till_{secrets.token_urlsafe(32)}"


class Stream(models.Model):
    """Baskets are numbered from 0 as they arrive. `head` and `clock` only rise, and only under this row's lock."""

    dataset = models.OneToOneField(Dataset, models.CASCADE, related_name="stream")
    head = models.BigIntegerField(default=0)
    clock = models.FloatField()
    rate = models.PositiveIntegerField()  # baskets a second: made by a simulated stream, or allowed into a pushed one
    scale = models.PositiveSmallIntegerField()

    # Simulated: the arguments of `Shop`. Its baskets are made again whenever they are read, so none is stored.
    shop = models.JSONField(null=True)
    paused = models.BooleanField(default=False)
    awake_until = models.FloatField(null=True)  # None for a stream that runs while nobody watches

    # Pushed
    token = models.CharField(max_length=64, default=new_token)
    grace = models.PositiveIntegerField(default=0)
    time_zone = models.CharField(max_length=64, default="UTC")
    keep = models.BigIntegerField(default=0)
    opened = models.FloatField()
    busy_until = models.FloatField(default=0)  # when the baskets so far would have been sent, at `rate`
    last_arrival = models.FloatField(null=True)
    latest = models.BigIntegerField(default=0)  # of the baskets' own times
    delay = models.BigIntegerField(default=0)  # the age of the oldest basket in the last request, when it arrived
    watermark = models.FloatField(default=0)  # as it stood before that request: see `pushed/watermark.py`
    kept_from = models.BigIntegerField(default=0)
    expired_time = models.BigIntegerField(default=0)  # the latest time of any basket that retention removed
    items = models.IntegerField(default=0)
    late = models.BigIntegerField(default=0)
    duplicates = models.BigIntegerField(default=0)
    rounded = models.BigIntegerField(default=0)

    @property
    def simulated(self) -> bool:
        return self.shop is not None

    @classmethod
    def locked(cls, dataset_id: UUID) -> "Stream":
        """The current row, held until the transaction ends."""
        return cls.objects.select_for_update(no_key=True).get(dataset=dataset_id)


class ShopEvent(models.Model):
    """An event that a user triggered in a simulated stream. The fields are those of `miner.simulate.Event`."""

    stream = models.ForeignKey(Stream, models.CASCADE, related_name="events")
    kind = models.CharField(max_length=16)
    bundle = models.PositiveSmallIntegerField()
    first = models.BigIntegerField()
    stop = models.BigIntegerField()


class Item(models.Model):
    """A pushed stream's catalogue. `key` is the folded label."""

    stream = models.ForeignKey(Stream, models.CASCADE, related_name="catalogue", db_index=False)
    number = models.IntegerField()
    label = models.TextField()
    key = models.TextField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["stream", "number"], name="one_item_a_number"),
            models.UniqueConstraint(fields=["stream", "key"], name="one_item_a_label"),
        ]


class Chunk(models.Model):
    """The new baskets of one request, as arrays: see `pushed/chunks.py`. A chunk never changes."""

    stream = models.ForeignKey(Stream, models.CASCADE, related_name="chunks", db_index=False)
    first = models.BigIntegerField()
    stop = models.BigIntegerField()
    earliest = models.BigIntegerField()  # of its baskets' own times
    latest = models.BigIntegerField()

    times = models.BinaryField()
    orders = models.BinaryField()
    sizes = models.BinaryField()
    items = models.BinaryField()
    revenue = models.BinaryField()
    units = models.BinaryField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["stream", "stop"], name="one_chunk_a_place")]
        indexes = [models.Index(fields=["stream", "latest", "earliest", "first", "stop"], name="chunks_by_time")]


class Receipt(models.Model):
    """The id of a kept basket. Without a foreign key check, a thousand are written as cheaply as a few rows."""

    pk = models.CompositePrimaryKey("stream_id", "basket")
    stream = models.ForeignKey(Stream, models.CASCADE, related_name="receipts", db_index=False, db_constraint=False)
    basket = models.TextField()


@receiver(pre_delete, sender=Stream)
def _wait_for_pushes(instance: Stream, **_: Any) -> None:
    """Otherwise a push could add a chunk between the deletion of the chunks and that of their stream."""
    list(Stream.objects.select_for_update().filter(pk=instance.pk))
