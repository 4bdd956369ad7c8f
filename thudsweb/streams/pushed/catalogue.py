"""The numbers of a pushed stream's items. A label keeps its number, and its first spelling, for good."""

from functools import lru_cache, partial
from uuid import UUID

from django.db import transaction

from miner.data.catalog import Catalog, fold
from miner.errors import InputError
from thudsweb.streams.models import Item, Stream

MAX_ITEMS = 1_000_000
_REMEMBERED = 200_000
_A_QUERY = 900


@lru_cache(maxsize=16)
def _remembered(dataset_id: UUID) -> dict[str, int]:
    return {}


def numbers(stream: Stream, labels: list[str]) -> list[int]:
    """Number these labels, adding the new ones. The caller holds the stream's lock, and saves the stream."""
    known = _remembered(stream.dataset_id)
    found = {label: known.get(label, -1) for label in dict.fromkeys(labels)}
    if unknown := {label: fold(label) for label, number in found.items() if number < 0}:
        by_key = _look_up(stream, unknown)
        learnt = {label: by_key[key] for label, key in unknown.items()}
        found |= learnt
        if len(known) > _REMEMBERED:
            known.clear()
        # A number that is rolled back may go to another label, so only committed ones are remembered.
        transaction.on_commit(partial(known.update, learnt))
    return list(map(found.__getitem__, labels))


def _look_up(stream: Stream, keys: dict[str, str]) -> dict[str, int]:
    wanted = list(keys.values())
    by_key: dict[str, int] = {}
    for first in range(0, len(wanted), _A_QUERY):
        by_key.update(stream.catalogue.filter(key__in=wanted[first : first + _A_QUERY]).values_list("key", "number"))
    added = []
    for label, key in keys.items():
        if key not in by_key:
            by_key[key] = stream.items
            added.append(Item(stream=stream, number=stream.items, label=" ".join(label.split()), key=key))
            stream.items += 1
    if stream.items > MAX_ITEMS:
        raise InputError(f"A stream can have {MAX_ITEMS:,} different items, and this request would pass that.")
    Item.objects.bulk_create(added)
    return by_key


def extend(catalog: Catalog, stream: Stream) -> None:
    """Add the items that the stream has gained."""
    if len(catalog) < stream.items:
        gained = stream.catalogue.filter(number__gte=len(catalog)).order_by("number")
        for label in gained.values_list("label", flat=True):
            catalog.add(label)
