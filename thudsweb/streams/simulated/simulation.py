"""A simulated stream has no producer: whoever looks at it moves its head on by the time that has passed."""

import copy
import time
from functools import lru_cache
from typing import TYPE_CHECKING, Any
from uuid import UUID

from django.db import transaction

from miner.data.catalog import fold
from miner.errors import QueryError
from miner.simulate import Event
from thudsweb.streams.models import ShopEvent, Stream

if TYPE_CHECKING:
    from miner.simulate import Shop

AWAKE_SECONDS = 60
# A stream that nothing has looked at for longer, as when the server was off, carries on without a flood.
_LONGEST_STEP = 30


@lru_cache(maxsize=8)
def _shop(**settings: Any) -> "Shop":
    from miner.simulate import Shop

    return Shop(**settings)


def shop(stream: Stream) -> "Shop":
    """The stream's shop, without the events that were triggered in it."""
    return _shop(**stream.shop or {})


def shop_between(stream: Stream, first: int, stop: int) -> "Shop":
    """The shop with its events. They start at the head, so every one before a head that was read is here."""
    eventful = copy.copy(shop(stream))
    events = stream.events.filter(first__lt=stop, stop__gt=first).order_by("pk")
    eventful.events = [Event(*row) for row in events.values_list(*Event._fields)]
    return eventful


def asleep(stream: Stream) -> bool:
    return stream.awake_until is not None and stream.awake_until <= time.time()


def advance(stream: Stream) -> Stream:
    """The stream as it is now. One that stands still costs no write."""
    if not (stream.simulated and _due(stream, time.time())):
        return stream
    with transaction.atomic():
        return _advance_locked(stream)


def _due(stream: Stream, now: float) -> int:
    until = now if stream.awake_until is None else min(now, stream.awake_until)
    return 0 if stream.paused else max(int((until - stream.clock) * stream.rate), 0)


def _advance_locked(stream: Stream) -> Stream:
    stream = Stream.locked(stream.dataset_id)
    due = _due(stream, time.time())
    stream.head += min(due, _LONGEST_STEP * stream.rate)
    stream.clock += due / stream.rate
    stream.save(update_fields=["head", "clock"])
    return stream


@transaction.atomic
def steer(stream: Stream, paused: bool | None = None, rate: int | None = None) -> Stream:
    """Pause, resume or change the rate. Being steered counts as being watched."""
    stream, now = _advance_locked(stream), time.time()
    if stream.paused or asleep(stream):
        stream.clock = now
    if stream.awake_until is not None:
        stream.awake_until = now + AWAKE_SECONDS
    stream.paused = stream.paused if paused is None else paused
    stream.rate = rate or stream.rate
    stream.save()
    return stream


def watched(dataset_id: UUID) -> bool:
    """Keep a stream awake, if it is one that sleeps when nobody watches. Return whether it was asleep."""
    soon = time.time() + AWAKE_SECONDS * 0.75
    if stream := Stream.objects.filter(dataset=dataset_id, awake_until__lt=soon, paused=False).first():
        steer(stream)
    return stream is not None and asleep(stream)


@transaction.atomic
def trigger(stream: Stream, kind: str, bundle: str | None, seconds: int) -> ShopEvent:
    """Start an event with the next basket. With no bundle named, take one for which it will show."""
    names = [each.name for each in shop(stream).bundles]
    if bundle is None:
        number = len(names) - 1 if kind == "promotion" else 0
    elif fold(bundle) in (keys := [fold(name) for name in names]):
        number = keys.index(fold(bundle))
    else:
        raise QueryError("bundle", f"{bundle!r} is not one of {', '.join(names)}")
    stream = steer(stream)
    return stream.events.create(kind=kind, bundle=number, first=stream.head, stop=stream.head + seconds * stream.rate)


def describe_event(stream: Stream, event: Event) -> dict[str, Any]:
    bundle = shop(stream).bundles[event.bundle]
    items = [shop(stream).catalog.labels[item] for item in bundle.items]
    label = f"Promotion: {bundle.name}" if event.kind == "promotion" else f"Out of stock: {items[0]}"
    return {"kind": event.kind, "bundle": bundle.name, "label": label, "items": items}
