"""Making streams. Pages and the API both come through here."""

import time
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction

from miner.query import Query
from miner.simulate import BASKETS_A_DAY, SCENARIOS
from thudsweb.datasets.models import Dataset
from thudsweb.streams.forms import PushedForm, SimulatedForm
from thudsweb.streams.models import Stream, new_token
from thudsweb.streams.simulated.simulation import AWAKE_SECONDS

_DEMO_QUERY = Query(engine="thuds", k=10, batch="1d", window=4, min_items=2)
_DEMO_DAYS = 12  # already sold when the demo opens, so that its charts have lines at once
_NIGHTLY_DELAY = 4 * 3_600  # a sender this far behind sends whole days


@transaction.atomic
def create_simulated(owner: User, **given: Any) -> Stream:
    """Takes the fields of `SimulatedForm`."""
    from miner.simulate import Shop

    settings, now = SimulatedForm(given).settings(), time.time()
    return Stream.objects.create(
        dataset=_dataset(owner, settings["name"], Dataset.Kind.SIMULATED, ["revenue", "profit", "units"], ["category"]),
        shop={name: settings[name] for name in ("scenario", "items", "basket_size", "seed")},
        rate=settings["rate"],
        scale=Shop.scale,
        awake_until=now + AWAKE_SECONDS if settings["sleeps"] else None,
        opened=now,
        clock=now,
    )


@transaction.atomic
def create_pushed(owner: User, **given: Any) -> Stream:
    """Takes the fields of `PushedForm`."""
    settings, now = PushedForm(given).settings(), time.time()
    return Stream.objects.create(
        dataset=_dataset(owner, settings["name"], Dataset.Kind.PUSHED, ["revenue", "units"], []),
        **{name: settings[name] for name in ("rate", "grace", "time_zone", "keep")},
        scale=settings["decimals"],
        opened=now,
        clock=now,
    )


def _dataset(owner: User, name: str, kind: str, measures: list[str], columns: list[str]) -> Dataset:
    summary = {"measure": measures[0], "measures": measures, "columns": columns}
    return Dataset.objects.create(owner=owner, name=name, kind=kind, status=Dataset.Status.READY, summary=summary)


@transaction.atomic
def create_demo(owner: User) -> tuple[Dataset, Query]:
    """A shop that lives a day a second while someone watches, and the query to watch it with."""
    stream = create_simulated(owner, name="Demo shop", scenario="seasonal", rate=BASKETS_A_DAY, sleeps=True)
    stream.head = _DEMO_DAYS * BASKETS_A_DAY
    stream.save()
    return stream.dataset, _DEMO_QUERY


def suggested_query(dataset: Dataset) -> Query:
    """A query whose first windows come soon."""
    stream = Stream.objects.get(dataset=dataset)
    if stream.shop is None:
        batch = _round_down(min(stream.head // 10, 10_000)) if stream.head >= 1_000 else "10s"
        if stream.delay > _NIGHTLY_DELAY:
            batch = "1d"
        return Query(k=10, batch=batch, window=4, min_items=2)
    most = None if SCENARIOS[stream.shop["scenario"]].shape == "retail" else 4
    batch = "1d" if stream.rate == BASKETS_A_DAY else max(stream.rate, 10)
    return Query(k=10, batch=batch, window=4, min_items=2, max_items=most)


def _round_down(count: int) -> int:
    return 10 ** (len(str(count)) - 1)


@transaction.atomic
def replace_token(stream: Stream) -> None:
    Stream.locked(stream.dataset_id)
    stream.token = new_token()
    stream.save(update_fields=["token"])
