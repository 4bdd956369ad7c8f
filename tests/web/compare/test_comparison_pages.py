"""The comparison of a dataset or a run, over HTTP."""

import html
import re
from dataclasses import replace

import numpy as np
import pytest
from django.test import Client

from benchmarks.comparison_trials import WEEK, days, labelled
from miner.query import Query
from miner.simulate import Event, Shop
from tests.deployment import until
from thudsweb.compare import asking
from thudsweb.compare.windows import window_changes
from thudsweb.datasets.services import store_ledger
from thudsweb.runs import services
from thudsweb.runs.models import Run
from thudsweb.streams.services import create_demo

PAIR = ["Baby wipes", "Nappies"]


@pytest.fixture
def dataset(user):
    """Four weeks and three days. Baby care is promoted from the third week on."""
    shop = Shop("steady", items=100, events=[Event("promotion", 5, 2 * WEEK, 9 * WEEK)])
    size = 4 * WEEK + 3_000
    return store_ledger(user, "Corner <i>shop</i>", labelled(shop.ledger(size), np.arange(size) % 3))


@pytest.fixture
def mined(dataset, work_off):
    def mine(**settings):
        run = services.start(dataset.owner, dataset, Query(**{"k": 3, "batch": "1w", "window": 2} | settings))
        work_off()
        return Run.objects.get(pk=run.pk)

    return mine


def dates(answer):
    return [f"{answer[side]['start']}..{answer[side]['end']}" for side in "ab"]


def test_a_run_opens_on_its_last_full_window_against_one_clear_of_it(local_client, mined):
    answer = local_client.get(f"/api/runs/{mined().pk}/compare").json()
    assert dates(answer) == [days(0, 14), days(14, 28)]
    assert [row["items"] for row in answer["rows"] if row["confirmed"]] == [PAIR]


def test_on_large_data_the_page_comes_first_and_leads_to_its_answer(local_client, dataset, monkeypatch):
    monkeypatch.setattr(asking, "QUICK_LINES", 1_000)
    path = f"/datasets/{dataset.pk}/compare"

    def follow(question):
        first = local_client.get(path, question).text
        assert 'id="question"' in first and 'id="headline"' not in first
        [address] = re.findall(r'"refresh" content="0; url=([^"]+)"', first)
        second = local_client.get(path + html.unescape(address)).text
        assert '"refresh"' not in second
        return second

    question = {"by": "weekday", "b": days(0, 14)}
    assert 'id="headline"' in follow(question)
    assert 'id="headline"' in local_client.get(path, question).text
    assert 'role="alert"' in follow({"by": "nothing"})
    assert local_client.get(path, {"format": "csv"})["Content-Type"].startswith("text/csv")


def test_a_partial_window_meets_the_same_days_of_the_other(local_client, mined):
    answer = local_client.get(f"/api/runs/{mined().pk}/compare", {"window": 3}).json()
    assert dates(answer) == [days(7, 17), days(21, 31)]
    assert answer["a"]["baskets"] == answer["b"]["baskets"] == 10_000


def test_the_feed_has_the_promotion_in_its_first_window_alone(local_client, mined):
    run = mined(window=1)
    found = [local_client.get(f"/api/runs/{run.pk}/movers", {"window": n}).json() for n in range(5)]
    assert [each["against"] for each in found] == [None, 0, 1, 2, 3]
    assert [[(row["items"], row["rose"]) for row in each["changes"]] for each in found] == [
        [],
        [],
        [(PAIR, True)],
        [],
        [],
    ]
    assert window_changes(run, 2).changes[0].names == tuple(PAIR)


@pytest.mark.parametrize(
    ("old", "new"), [("a=1&b=2", "window=2"), ("a=0&b=3", "window=3&against=0"), ("b=0", "window=0")]
)
def test_links_to_two_windows_still_lead_to_a_comparison(local_client, mined, old, new):
    run = mined()
    page = local_client.get(f"/runs/{run.pk}/compare?{old}", follow=True)
    assert page.redirect_chain == [(f"/runs/{run.pk}/compare?{new}", 302)]
    assert page.context["answer"].a.end < page.context["answer"].b.start


def test_two_runs_meet_on_the_same_days(local_client, mined):
    run, other = mined(), mined(batch=500, where={"store": ["Store 001"]})
    answer = local_client.get(f"/runs/{run.pk}/compare?a=1&other={other.pk}", follow=True).context["answer"]
    assert dates(answer.to_dict()) == [days(7, 21)] * 2
    assert (answer.a.baskets, answer.b.baskets) == (14_000, 4_667)


def test_an_exclusion_shows_exactly_what_it_took_away(local_client, mined):
    run = mined(batch=4_000, without_items=["Nappies"])
    answer = local_client.get(f"/api/runs/{run.pk}/compare", {"other": "before-exclusion", "window": 4}).json()
    first = answer["rows"][0]
    assert (answer["paired"], answer["a"]["baskets"]) == (True, 8_000)
    assert (first["items"], first["b"]["baskets"], first["change"]) == (PAIR, 0, -first["a"]["utility"])


@pytest.mark.parametrize(
    "asked", [{}, {"by": "store"}, {"b": "store=Store 001"}, {"b": [days(14, 21), "store=Store 000"], "promoted": PAIR}]
)
def test_the_page_the_api_and_the_exports_agree(local_client, dataset, asked):
    path = f"/datasets/{dataset.pk}/compare"
    rows = local_client.get(f"/api{path}", asked).json()["rows"]
    page = local_client.get(path, asked)
    texts = [page.text, *(local_client.get(address).text for address in page.context["exports"].values())]
    assert rows and all(" + ".join(row["items"]) in text for row in rows for text in texts)
    assert not any("<i>shop" in text for text in texts)


def test_a_bad_question_is_explained_beside_its_form(local_client, dataset):
    page = local_client.get(f"/datasets/{dataset.pk}/compare", {"b": "2031-01"})
    assert "Side B: there are no baskets in January 2031" in page.text and 'id="question"' in page.text
    refusal = local_client.get(f"/api/datasets/{dataset.pk}/compare", {"by": "aisle"})
    assert (refusal.status_code, refusal.json()["field"]) == (422, "by")


def test_a_share_link_opens_the_runs_baskets_and_no_column(mined):
    run = mined(where={"store": ["Store 001"]})
    Run.objects.filter(pk=run.pk).update(share_token="t" * 32)
    stranger = Client(headers={"host": "localhost"}, REMOTE_ADDR="192.0.2.7")
    path = f"/runs/{run.pk}/compare?share={'t' * 32}"
    assert stranger.get(f"/api{path}&by=weekday").json()["baskets"]["baskets"] == 31_000 // 3
    for asked in ("", "&by=store", "&b=store%3Dx", "&b=store!%3DStore+001", "&tab=split", "&measure=profit"):
        page = stranger.get(path + asked)
        assert page.status_code == 200 and "Store 002" not in page.text
        assert bool(page.context["refusal"]) == (asked not in ("", "&tab=split"))


def test_a_stream_is_compared_by_window_and_by_column(local_client, user, work_off):
    dataset, query = create_demo(user)
    run = services.start(user, dataset, replace(query, engine="closure", window=2))
    until(lambda: work_off() or Run.objects.get(pk=run.pk).next_window > 2)
    windows = local_client.get(f"/api/runs/{run.pk}/compare").json()
    assert windows["a"]["baskets"] == windows["b"]["baskets"] == 2_000
    assert local_client.get(f"/runs/{run.pk}/compare", {"by": "category"}).context["answer"].rows
