"""A stream as its owner's pages and the API describe it, and its events as marks on a run's charts."""

import time
from typing import Any
from uuid import UUID

from miner.simulate import Event
from thudsweb.streams import simulation
from thudsweb.streams.batching import ClockCuts
from thudsweb.streams.models import Stream, Tap
from thudsweb.streams.progress import Progress

_MOST_MARKS = 50
_MARKED_BASKETS = 1_500_000  # how far back the events that a scenario repeats are marked


def describe(stream: Stream) -> dict[str, Any]:
    dataset = stream.dataset
    common = {
        "id": dataset.pk,
        "name": dataset.name,
        "kind": dataset.kind,
        "status": dataset.status,
        "url": dataset.get_absolute_url(),
        "baskets": stream.head,
        "rate": stream.rate,
        "runs": [_run(stream, tap) for tap in stream.taps.all()],
    }
    return common | (_simulated(stream) if stream.simulated else _pushed(stream))


def _simulated(stream: Stream) -> dict[str, Any]:
    shop = simulation.shop_between(stream, stream.head, stream.head + 1)
    return {
        **(stream.shop or {}),
        "state": "paused" if stream.paused else "asleep" if simulation.asleep(stream) else "running",
        "bundles": [
            {"name": each.name, "items": [shop.catalog.labels[i] for i in each.items]} for each in shop.bundles
        ],
        "events": [
            describe_event(stream, event) | {"seconds_left": (event.stop - stream.head) / stream.rate}
            for event in shop.events_between(stream.head, stream.head + 1)
        ],
    }


def _pushed(stream: Stream) -> dict[str, Any]:
    return {
        "token": stream.token,
        "grace": stream.grace,
        "time_zone": stream.time_zone,
        "decimals": stream.scale,
        "keep": stream.keep,
        "kept": stream.head - stream.kept_from,
        "items": stream.items,
        "late": stream.late,
        "duplicates": stream.duplicates,
        "rounded": stream.rounded,
        "silent_seconds": stream.last_arrival and max(time.time() - stream.last_arrival, 0),
    }


def _run(stream: Stream, tap: Tap) -> dict[str, Any]:
    progress = Progress(stream, tap)
    lag, cuts = progress.lag(), progress.cuts
    by_clock = isinstance(cuts, ClockCuts)
    return {
        "id": tap.pk,
        "lag": lag.baskets,
        "lag_windows": lag.windows,
        "missed": tap.missed,
        "next_window_seconds": max(cuts.wait(progress.next_batch), 0) if by_clock else None,
        "next_window_baskets": None if by_clock else max(cuts.edge(progress.next_batch + 1) - stream.head, 0),
    }


def describe_event(stream: Stream, event: Event) -> dict[str, Any]:
    shop = simulation.shop(stream)
    bundle = shop.bundles[event.bundle]
    items = [shop.catalog.labels[item] for item in bundle.items]
    label = f"Promotion: {bundle.name}" if event.kind == "promotion" else f"Out of stock: {items[0]}"
    return {"kind": event.kind, "bundle": bundle.name, "label": label, "items": items}


def marks(run_id: UUID | str) -> list[dict[str, Any]]:
    """The latest events since the run's first basket, each at the first window that holds it."""
    tap = Tap.of(run_id)
    progress = Progress(tap.stream, tap)
    stream, cuts = tap.stream, progress.cuts
    if not stream.simulated or isinstance(cuts, ClockCuts):
        return []
    first, reached = cuts.edge(tap.origin), cuts.edge(progress.next_batch + 1)
    recurring = simulation.shop(stream).events_between(max(first, reached - _MARKED_BASKETS), reached)
    triggered = stream.events.filter(first__gte=first).order_by("-pk").values_list(*Event._fields)[:_MOST_MARKS]
    events = [*(event for event in recurring if event.first >= first), *map(Event._make, triggered)]
    return [
        {"window": max(cuts.holder(event.first) - tap.origin - tap.query["window"] + 1, 0)}
        | describe_event(stream, event)
        for event in sorted(events, key=lambda event: event.first)
    ]
