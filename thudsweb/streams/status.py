"""A stream as its owner's pages and the API describe it."""

import time
from datetime import UTC, datetime
from typing import Any

from thudsweb.streams.models import Stream
from thudsweb.streams.pushed import watermark
from thudsweb.streams.simulated import simulation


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
            simulation.describe_event(stream, event) | {"seconds_left": (event.stop - stream.head) / stream.rate}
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
        "live": watermark.is_live(stream),
        "latest": datetime.fromtimestamp(stream.latest, UTC).isoformat() if stream.head else None,
        "silent_seconds": stream.last_arrival and max(time.time() - stream.last_arrival, 0),
    }
