"""What lists, limits and reports say of a run."""

import time
from dataclasses import replace

from miner.output import limits
from miner.query import Query
from miner.simulate import Shop
from thudsweb.datasets.services import store_ledger
from thudsweb.runs import services
from thudsweb.runs.models import Run
from thudsweb.streams.models import Stream
from thudsweb.streams.services import create_demo

FEES = tuple(f"fee {number}" for number in range(12))


def test_queries_that_differ_in_one_setting_have_different_names():
    base = Query(batch="1w", min_items=2, max_items=3, min_baskets=30, without_items=FEES)
    changes = [
        *({}, {"k": 5}, {"window": 8}, {"batch": 100}, {"max_items": 4}, {"min_baskets": 5}, {"closed": True}),
        *({"measure": "profit"}, {"roll_up": "Aisle"}, {"engine": "thuds"}, {"with_items": "tea"}),
        *({"without_items": (*FEES, item)} for item in ("tea", "jam")),
        *({"without_orders": order} for order in ("1", "2")),
        *({"where": {"Store": store}} for store in ("North", "South")),
    ]
    names = {str(Run(settings=replace(base, **change).to_dict())) for change in changes}
    assert len(names) == len(changes)


def test_every_exclusion_is_shown():
    assert f"Without {', '.join(FEES)}" in limits.in_force(Query(without_items=FEES), None)


def test_a_guest_keeps_the_demo_awake(user, client):
    run = services.start(user, *create_demo(user))
    services.share(run)
    Stream.objects.update(awake_until=time.time() - 1)
    answer = client.get(f"/runs/{run.pk}/watch?share={run.share_token}", HTTP_HOST="localhost", REMOTE_ADDR="192.0.2.7")
    assert answer.json() == {"idle": None}
    assert Stream.objects.get().awake_until > time.time()


def test_lists_name_an_excluded_item_and_not_its_code(user, local_client):
    ledger = Shop().ledger(100)
    ledger.catalog.names = [f"Name of {label}" for label in ledger.catalog.labels]
    run = services.start(user, store_ledger(user, "Shop", ledger), Query(without_items="Limes"))
    for address in ("/", run.dataset.get_absolute_url(), f"/runs/{run.pk}/offers"):
        assert "Without Name of Limes" in local_client.get(address).text
