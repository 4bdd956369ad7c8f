"""The two tabs, and what is worked out beside them: chance, a dominant order, remedies, the track record and offers."""

import csv
import html
import io
import re

import pytest

from miner.query import Query
from miner.readers import ReadOptions, read
from tests.planted import CUP, LONG, TEA, orders_csv
from thudsweb.runs import services
from thudsweb.runs.models import Run
from thudsweb.streams.services import create_demo

WEEKLY = {"k": 10, "batch": "1w", "window": 2, "min_items": 2, "max_items": 3}


@pytest.fixture
def planted(mined, tmp_path):
    def mine(shop=None, **settings):
        (file := tmp_path / "orders.csv").write_bytes(orders_csv(**shop or {}))
        return mined(read(file, ReadOptions(keep=("Category", "Store"))).ledger, **WEEKLY | settings)

    return mine


@pytest.fixture
def api(local_client):
    def get(run, path, **parameters):
        response = local_client.get(f"/api/runs/{run.pk}/{path}", parameters)
        assert response.status_code == 200, response.text
        return response.json()

    return get


def run_at(response):
    return Run.objects.get(pk=re.search(r"/runs/([\w-]+)", response.url)[1])


def test_the_other_tab_starts_once_on_the_same_windows_and_is_listed_with_the_first(
    local_client, planted, work_off, api
):
    first = planted()
    first_click, second_click = (local_client.get(f"/runs/{first.pk}/by-excess?window=3") for _ in range(2))
    work_off()
    second = run_at(first_click)
    assert first_click.url == second_click.url == f"/runs/{second.pk}?window=3"
    assert local_client.get(f"/runs/{second.pk}/by-utility").url == first.get_absolute_url()
    assert Run.objects.count() == 2

    earners, together = api(first, "windows/3"), api(second, "windows/3")
    assert (earners["start"], earners["total"]) == (together["start"], together["total"])
    assert (together["itemsets"][0]["items"], together["itemsets"][0]["confirmed"]) == (sorted(LONG), True)
    for listing in ("/", first.dataset.get_absolute_url()):
        text = local_client.get(listing).text
        assert str(first.pk) in text and str(second.pk) not in text


def test_a_guest_opens_either_tab_until_the_link_is_revoked(stranger, planted):
    first = planted(rank="excess")
    assert stranger.get(f"/runs/{first.pk}/by-utility").status_code == 404
    services.share(first)
    address = stranger.get(f"/runs/{first.pk}/by-utility?share={first.share_token}").url
    assert str(first.pk) not in address and stranger.get(address).status_code == 200
    services.unshare(first)
    assert stranger.get(address).status_code == 404


def test_a_run_without_chance_gets_what_a_run_with_it_stores(planted, api):
    stored = api(planted(chance=True, min_items=1), "windows/4")["itemsets"]
    found = api(planted(min_items=1), "windows/4/chance")["rows"]
    assert found == [{name: row[name] for name in ("expected_baskets", "confirmed")} for row in stored]
    assert {row["confirmed"] for row in found} == {True, False}


def test_a_dominant_order_is_named_and_excluding_it_keeps_both_tabs(local_client, planted, work_off, api):
    run = planted({"bulk": 500})
    local_client.get(f"/runs/{run.pk}/by-excess")
    assert api(run, "windows/0/largest-order") == {"order": None}
    order = api(run, "windows/3/largest-order")["order"]
    assert order["order"] == "N500" and len(order["rows"]) == 10

    again = run_at(local_client.post(f"/runs/{run.pk}/exclude", {"order": "N500"}))
    work_off()
    assert [(each.query.rank, each.query.without_orders) for each in again.group] == [
        (rank, ("N500",)) for rank in ("utility", "excess")
    ]
    assert api(again, "windows/3/largest-order") == {"order": None}


@pytest.mark.parametrize(
    ("shop", "field"), [({"a_week": 25, "planted": 0.06, "weeks": 30}, "window"), ({"variants": 400}, "roll_up")]
)
def test_a_remedy_confirms_what_it_promised(local_client, planted, work_off, api, shop, field):
    run = planted(shop, rank="excess", window=1)
    assert not any(row["confirmed"] for row in api(run, "windows/8")["itemsets"])
    remedies = api(run, "windows/8/remedies")["remedies"]
    assert field in [remedy["field"] for remedy in remedies]
    for remedy in remedies:
        again = run_at(local_client.post(f"/runs/{run.pk}/remedy", {remedy["field"]: remedy["value"]}))
        work_off()
        rows = api(again, f"windows/{remedy['window']}")["itemsets"]
        assert sum(row["confirmed"] for row in rows) == remedy["confirmed"] > 0


def test_no_remedy_is_offered_where_nothing_goes_together(planted, api):
    answer = api(planted({"planted": 0}, rank="excess"), "windows/8/remedies")
    assert answer["remedies"] == []
    assert "12 weeks" in answer["in_vain"] and "Store" not in answer["in_vain"]


def test_the_track_record_uses_only_windows_that_had_ended(planted, api):
    run = planted(rank="excess")
    assert api(run, "windows/1/track")["trials"] == []
    track, rows = api(run, "windows/8/track"), api(run, "windows/8")["itemsets"]
    assert [trial["window"] for trial in track["trials"]] == list(range(7))
    assert all(trial["confirmed_held"] == trial["confirmed"] == 1 for trial in track["trials"])
    assert len(track["forecasts"]) == len(rows)
    least, most = track["forecasts"][0]["baskets"]
    assert least < most


def test_offers_agree_in_the_api_the_download_and_the_pages(local_client, planted, api, download):
    run = planted(without_items=[LONG[2]])
    offers = api(run, "offers")["offers"]
    assert {(each["item"], each["offer"]) for each in offers if each["confirmed"]} == {(TEA, CUP), (CUP, TEA)}
    assert api(run, "offers", item=TEA.upper())["offers"] == [each for each in offers if each["item"] == TEA]
    assert api(run, "offers", window=3, k=1)["baskets"] == api(run, "windows/3")["baskets"]
    assert local_client.get(f"/api/runs/{run.pk}/offers?item=none").json()["field"] == "item"

    lines = list(csv.DictReader(io.StringIO(b"".join(download(f"/runs/{run.pk}/offers.csv")).decode("utf-8-sig"))))
    assert [int(line["baskets"]) for line in lines] == [each["baskets"] for each in offers]
    assert f"'{CUP}" in {line["item"] for line in lines}

    panel = local_client.get(f"/runs/{run.pk}/item/offers", {"item": CUP}).json()["html"]
    assert f"Offer <strong>{html.escape(TEA)}</strong>" in panel
    found = local_client.get(f"/runs/{run.pk}/offers/list", {"q": "ROSES cup"}).json()["html"]
    assert html.escape(TEA) in found and "Filler" not in found
    assert "leaves the item out" in local_client.get(f"/runs/{run.pk}/item", {"item": LONG[2]}).text


def test_an_excess_runs_charts_bundle_page_and_exports_are_in_its_terms(local_client, planted, api, download):
    run = planted(rank="excess")
    best = api(run, "windows/10")["itemsets"][0]
    evolution = local_client.get(f"/runs/{run.pk}/charts?by=utility").json()["figures"]["evolution"]
    assert evolution["data"][0]["y"][-1] == best["excess"] < best["utility"]
    assert evolution["layout"]["yaxis"]["title"]["text"] == "Revenue above chance"

    assert "Needed to enter" not in local_client.get(f"/runs/{run.pk}/bundle?rank=1").text
    chance = local_client.get(f"/runs/{run.pk}/bundle/chance?rank=1&window=10").json()["html"]
    assert f"in {best['baskets']} baskets" in chance and f"{best['excess']:,.2f} above chance" in chance
    report = b"".join(download(f"/runs/{run.pk}/export.html")).decode().partition("<script>")[0]
    assert "<th>Above chance</th>" in report and "Lift" not in report
    assert b"excess" in download(f"/runs/{run.pk}/export.csv")[0]
    assert local_client.get(f"/runs/{run.pk}/structure/picture").json()["html"]


def test_a_stream_has_both_tabs_a_track_record_and_offers(local_client, user, work_off, api):
    dataset, _ = create_demo(user)
    first = services.start(user, dataset, Query(k=10, batch=500, window=2, min_items=2))
    work_off(6)
    second = run_at(local_client.get(f"/runs/{first.pk}/by-excess"))
    work_off(12)
    assert api(first, "windows/4")["total"] == api(second, "windows/4")["total"]
    assert api(second, "windows/4/track")["trials"][0]["confirmed_held"] > 0
    best = api(second, "offers", item="Espresso beans")["offers"][0]
    assert best["confirmed"] and best["offer"] in ("Oat milk", "Almond biscotti")
    assert local_client.get(f"/runs/{second.pk}/item?item=Oat milk").status_code == 200
