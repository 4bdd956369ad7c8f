import json
from dataclasses import replace
from decimal import Decimal

import numpy as np
import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from miner.data.catalog import Catalog
from miner.data.ledger import Ledger, Measure
from miner.query import Query
from miner.simulate import Shop
from tests import reference
from tests.deployment import until
from thudsweb.runs import services, windows
from thudsweb.runs.models import Run
from thudsweb.streams.services import create_demo, create_pushed

PAIR = ["<b>x</b>", "=1+1"]


def ask(client, run, **question):
    response = client.get(f"/api/runs/{run.pk}/bundle", question)
    assert response.status_code == 200, response.content
    return json.loads(response.content, parse_float=Decimal)


@pytest.mark.parametrize(
    ("selection", "items"),
    [
        ({}, PAIR),
        ({"measure": "profit"}, ["007", "crème"]),
        ({"where": {"store": ["South"]}, "without_orders": ["T1", "T8"]}, PAIR),
        ({"roll_up": "category"}, ["A", "C"]),
    ],
)
def test_history_and_orders_equal_brute_force(local_client, mined, shop, selection, items):
    run = mined(k=1, **selection)
    kept, streamed = shop.baskets(**selection), shop.baskets(**selection | {"without_orders": ()})
    expected = [
        {order: sum(kept[order][item] for item in items) for order in window if set(items) <= set(kept.get(order, ()))}
        for window in reference.windows(list(streamed), 4, 2)
    ]
    answers = [ask(local_client, run, item=items, window=window) for window in range(len(expected))]

    assert any(answer["rank"] is None and answer["baskets"] for answer in answers)
    assert [(each["utility"] * 100, each["baskets"]) for each in answers[0]["history"]] == [
        (sum(orders.values()), len(orders)) for orders in expected
    ]
    for answer, orders in zip(answers, expected, strict=True):
        assert {order["order"]: order["utility"] * 100 for order in answer["orders"]} == orders


def test_a_row_has_the_evidence_that_the_run_gave_it(local_client, mined):
    run = mined(min_items=2)
    for rank, row in enumerate(json.loads(windows.one(run, 3), parse_float=Decimal)["itemsets"], 1):
        answer = ask(local_client, run, window=3, rank=rank)
        assert answer["rank"] == rank
        for name in ("items", "utility", "baskets", "parts"):
            assert answer[name] == row[name]
        for name in ("share", "lift", "largest_order_share"):
            assert answer[name] == pytest.approx(row[name], abs=Decimal("0.0001"))


def test_a_stream_s_bundle_matches_its_stored_rows(local_client, user, work_off):
    dataset, query = create_demo(user)
    run = services.start(user, dataset, replace(query, engine="closure"))
    until(lambda: work_off(most=1) or run.refresh_from_db() or run.next_window > 2)
    stored = [json.loads(body, parse_float=Decimal) for body in windows.page(run).values()]
    items = stored[-1]["itemsets"][0]["items"]
    answer = ask(local_client, run, item=items)

    ranked = {each["window"]: row["utility"] for each in stored for row in each["itemsets"] if row["items"] == items}
    assert len(answer["history"]) == len(stored) > 1
    assert ranked.items() <= {each["window"]: each["utility"] for each in answer["history"]}.items()
    assert answer["orders"][0]["order"]
    assert local_client.get(f"/runs/{run.pk}/bundle", {"item": items, "window": 0}).status_code == 200


def test_a_pushed_stream_is_followed_and_drawn(local_client, user, work_off):
    stream = create_pushed(user)
    baskets = [{"id": f"R{n}", "items": {"007": n + 1, "tea" if n % 2 else "jam": 2}} for n in range(6)]
    headers = {"Authorization": f"Bearer {stream.token}"}
    local_client.post(f"/api/streams/{stream.dataset.pk}/baskets", baskets, "application/json", headers=headers)
    run = services.start(user, stream.dataset, Query(k=1, batch=2, window=2))
    until(lambda: work_off(most=1) or run.refresh_from_db() or run.next_window == 2)
    answer = ask(local_client, run, item=["007", "jam"])

    assert [each["utility"] for each in answer["history"]] == [3 + 5, 5 + 7]
    assert [order["order"] for order in answer["orders"]] == ["R4", "R2"]
    assert "All 3 nodes" in local_client.get(f"/runs/{run.pk}/structure/picture").json()["html"]


def test_a_long_run_costs_no_more_queries_and_keeps_its_peak(local_client, mined):
    counts = []
    for orders in (20, 1500):
        values = np.where(np.arange(orders) == orders - 13, 5000, 10)
        ledger = Ledger(np.arange(orders + 1), np.zeros(orders, np.int32), Catalog(["a"]), {"x": Measure(values, 0)})
        run = mined(ledger, batch=1, window=1)
        with CaptureQueriesContext(connection) as queries:
            page = local_client.get(f"/runs/{run.pk}/bundle", {"item": "a"})
        counts.append(len(queries))
        charted = page.context["found"].figure()["data"][0]["y"]
        assert max(charted) == 5000
        assert len(charted) <= 403
    assert counts[0] == counts[1]


def test_a_link_by_rank_keeps_its_bundle_in_other_windows(local_client, mined):
    run = mined(Shop().ledger(600), batch=100, k=10)
    first = local_client.get(f"/runs/{run.pk}/bundle", {"window": 2, "rank": 10})
    assert "?window=3&amp;rank=10&amp;ranked_in=2" in first.text
    later = local_client.get(f"/runs/{run.pk}/bundle", {"window": 3, "rank": 10, "ranked_in": 2})
    assert later.context["found"].bundle.labels == first.context["found"].bundle.labels


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ({"k": 1, "min_items": 3}, "size is outside"),
        ({"min_baskets": 39}, "fewer than 39 baskets"),
        ({"without_items": ["=1+1"]}, "leaves out one of its items"),
        ({"with_items": ["007"]}, "lacks an item"),
        ({"k": None, "min_utility": "99%"}, "less than was needed"),
    ],
)
def test_the_page_says_why_a_bundle_is_not_ranked(local_client, mined, settings, reason):
    run = mined(batch=None, **settings)
    assert reason in local_client.get(f"/runs/{run.pk}/bundle", {"item": PAIR}).text


@pytest.mark.parametrize(
    ("question", "reason"),
    [
        ({"item": "cod"}, "no item"),
        ({}, "at least one item"),
        ({"item": "007", "window": 99}, "has windows 0 to 8"),
        ({"item": "007", "window": "9" * 30}, "whole number"),
        ({"item": "007", "window": "-1"}, "whole number"),
        ({"rank": 4}, "no row 4"),
    ],
)
def test_a_wrong_link_is_explained(local_client, mined, question, reason):
    run = mined()
    response = local_client.get(f"/runs/{run.pk}/bundle", question)
    assert (response.status_code, reason in response.text) == (404, True)
    assert local_client.get(f"/api/runs/{run.pk}/bundle", question).status_code in (404, 422)


def test_excluding_adds_to_the_query_and_keeps_the_rest(local_client, mined):
    run = mined(without_orders=["T3"], with_items=["007"], measure="profit")
    for form, changes in [
        ({"order": "T5"}, {"without_orders": ["T3", "T5"]}),
        ({"item": "007"}, {"with_items": [], "without_items": ["007"]}),
    ]:
        response = local_client.post(f"/runs/{run.pk}/exclude", form)
        again = Run.objects.first()
        assert response.url == again.get_absolute_url()
        assert again.query == Query.from_dict(run.settings | changes)


@pytest.mark.parametrize(("form", "reason"), [({"order": "T999"}, "no order"), ({}, "Choose an item")])
def test_a_wrong_exclusion_starts_nothing(local_client, mined, form, reason):
    response = local_client.post(f"/runs/{mined().pk}/exclude", form, follow=True)
    assert reason in response.text
    assert Run.objects.count() == 1
