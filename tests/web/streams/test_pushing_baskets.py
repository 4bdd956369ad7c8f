import json
from decimal import Decimal

import pytest

from thudsweb.runs import offsets, services, streaming
from thudsweb.runs.execution import slices
from thudsweb.streams.models import Chunk, Item, Receipt
from thudsweb.streams.pushed import catalogue

A, B = {"id": "a", "items": {"tea": 1.5}}, {"id": 7, "items": {"jam": 2}}


def numbered(first, stop):
    return [{"id": number, "items": {"tea": number}} for number in range(first, stop)]


@pytest.mark.parametrize(
    "body",
    [
        json.dumps([A, B]),
        json.dumps({"baskets": [A, B]}, indent=2),
        f"{json.dumps(A)}\n{json.dumps(B)}",
        f"\ufeff{json.dumps(A)}\r\n\r\n{json.dumps(B, indent=1)}\r\n",
    ],
)
def test_every_form_of_body_gives_the_same_baskets(pushed, contents, body):
    stream = pushed()
    assert stream.push(body) == {"accepted": 2, "duplicates": 0, "late": 0, "rounded": 0}
    assert contents(stream.attach(batch=2)) == [{"a": {"tea": Decimal("1.5")}, "7": {"jam": 2}}]


def test_lines_add_up_exactly_and_spellings_are_one_item(pushed, contents):
    stream = pushed()
    stream.push(
        """{"items": [{"item": "Green  tea", "quantity": 3, "price": 0.1}, {"item": " green TEA", "value": "0.2"},
        {"item": "007", "quantity": 0.375, "price": 2.99}, {"item": 7, "quantity": -1, "price": 4}, "bag",
        {"item": "gift", "price": 0}, {"item": "yacht", "value": 999999999.999999}]}"""
    )
    values = {"Green tea": "0.5", "007": "1.12125", "7": "-4", "bag": "1", "gift": "0", "yacht": "999999999.999999"}
    assert contents(stream.attach(batch=1)) == [{"#1": {label: Decimal(text) for label, text in values.items()}}]
    [units] = contents(stream.attach(batch=1, measure="units"))
    assert (units["#1"]["Green tea"], units["#1"]["007"]) == (4, Decimal("0.375"))


def test_rounding_is_reported(pushed, contents):
    stream = pushed(decimals=2)
    assert stream.push({"id": 1, "items": {"tea": 0.1 + 0.2, "jam": 1.25}})["rounded"] == 1
    assert stream.state()["rounded"] == 1
    assert contents(stream.attach(batch=1)) == [{"1": {"tea": Decimal("0.3"), "jam": Decimal("1.25")}}]


def test_an_id_counts_once_and_a_basket_without_one_always_counts(pushed, contents):
    stream, nameless = pushed(), {"items": ["bag"]}
    assert stream.push([A, A, nameless])["accepted"] == 2
    again = stream.push([{"id": "a", "items": {"other": 9}}, B, {"id": "7", "items": ["other"]}, nameless])
    assert (again["accepted"], again["duplicates"]) == (2, 2)
    assert stream.push(A)["accepted"] == 0
    assert [list(batch) for batch in contents(stream.attach(batch=4))] == [["a", "#2", "7", "#4"]]
    assert (stream.state()["duplicates"], stream.state()["items"]) == (4, 3)
    assert pushed().push(A)["accepted"] == 1


@pytest.mark.parametrize(
    ("bad", "said"),
    [
        ('{"items": {"tea": 1}', "Line 2"),
        ('{"items": ["tea"]} nonsense', "Line 2"),
        ('{"items": []}', "Basket 2: it must have 1 to"),
        ('{"id": 1}', "Basket 2: Object missing required field `items`"),
        ('{"items": [{"item": "tea", "qty": 2}]}', "unknown field `qty`"),
        ('{"items": {"tea": "1,50"}}', "Basket 2: the quantity, price and value of 'tea' must be numbers"),
        ('{"items": {"jam": 1, "tea": true}}', "'tea' must be numbers"),
        ('{"items": {"tea": null}}', "'tea' must be numbers"),
        ('{"items": [{"item": "tea", "price": [1]}]}', "'tea' must be numbers"),
        ('{"items": {"tea": "NaN"}}', "'tea' must be numbers"),
        ('{"items": {"tea": "-Infinity"}}', "'tea' needs a value under"),
        ('{"items": {"tea": 1e999999}}', "'tea' needs a value under"),
        ('{"items": {"tea": 1000000000}}', "'tea' needs a value under 1,000,000,000"),
        ('{"items": ["tea", " "]}', "Basket 2: an item's label"),
        ('{"items": ["a\\u0000b"]}', "Basket 2: an item's label"),
        ('{"items": ["\\ud800"]}', "2"),
        ('{"id": "a\\nb", "items": ["tea"]}', "Basket 2: its id"),
        ('{"time": "03/01/25", "items": ["tea"]}', "must look like"),
        ('{"time": "0001-01-01", "items": ["tea"]}', "before 1970"),
        ('{"time": 1741003200000, "items": ["tea"]}', "in the future"),
        (b'{"items": ["caf\xe9"]}', "Basket 2"),
        ("[" * 100_000, "JSON"),
    ],
    ids=lambda value: value[:30],
)
def test_one_bad_basket_is_named_and_nothing_is_stored(pushed, bad, said):
    stream = pushed()
    response = stream.send(json.dumps(A).encode() + b"\n" + (bad if isinstance(bad, bytes) else bad.encode()))
    assert response.status_code == 422
    assert said in response.json()["detail"]
    assert not (Chunk.objects.exists() or Receipt.objects.exists() or Item.objects.exists())


def test_an_empty_or_oversized_request_is_refused(pushed):
    stream = pushed()
    assert "no baskets" in stream.send("[]").json()["detail"]
    assert stream.send(numbered(0, 10_001)).status_code == 413
    assert stream.send([{"items": [1] * 5_000}] * 101).status_code == 413
    assert stream.send(b" " * (17 << 20)).status_code == 413


def test_a_refusal_after_the_ids_were_claimed_leaves_them_free(pushed, monkeypatch, contents):
    stream = pushed()
    monkeypatch.setattr(catalogue, "MAX_ITEMS", 1)
    assert "different items" in stream.send([A, B]).json()["detail"]
    assert stream.push(B)["accepted"] == 1
    assert contents(stream.attach(batch=1)) == [{"7": {"jam": 2}}]


def test_only_the_streams_token_or_its_owner_may_push(pushed, simulated, local_client, settings):
    stream, other = pushed(), pushed()
    assert stream.send(A, other.token).status_code == 401
    assert local_client.post(f"{stream.path}/baskets", B, "application/json").status_code == 200
    replaced = local_client.post(f"{stream.path}/token").json()["token"]
    assert stream.send(A).status_code == 401
    assert local_client.post(f"{simulated().path}/baskets", B, "application/json").status_code == 422

    settings.THUDS_ACCOUNTS = True
    assert local_client.post(f"{stream.path}/baskets", A, "application/json").status_code == 401
    assert stream.send(A, replaced).json()["accepted"] == 1
    assert local_client.get(stream.path, headers={"Authorization": f"Bearer {replaced}"}).status_code == 401


def test_a_fast_sender_is_told_how_long_to_wait(pushed, clock):
    stream = pushed(rate=10)
    stream.push(numbered(0, 70))
    refused = stream.send(A)
    assert (refused.status_code, refused["Retry-After"], stream.state()["baskets"]) == (429, "5", 70)
    clock.now += 5
    assert stream.push(A)["accepted"] == 1


def test_senders_wait_for_a_working_run_that_lags_but_not_for_a_paused_one(pushed, mined, monkeypatch):
    monkeypatch.setattr(streaming, "MAX_BACKLOG", 50)
    monkeypatch.setattr(slices, "MOST_SECONDS", 0)
    stream = pushed()
    run = stream.attach(batch=10, window=2)
    stream.push(numbered(0, 105))
    assert len(mined(run, turns=1)) == 1
    assert [(each["lag"], each["lag_windows"]) for each in stream.state()["runs"]] == [(80, 8)]
    assert "80 baskets behind" in stream.send(A).json()["detail"]
    services.pause(run)
    stream.push(A)
    services.resume(run)
    assert stream.send(B).status_code == 429
    assert len(mined(run, turns=20)) == 9
    stream.push(B)
    assert offsets.lags([run]) == {run.pk: 0}


def test_a_push_takes_the_same_queries_whatever_its_size(pushed, django_assert_max_num_queries):
    stream = pushed()
    stream.attach(batch=10)
    with django_assert_max_num_queries(12):
        stream.push(numbered(0, 4_000))
    assert Chunk.objects.count() == 1


@pytest.mark.parametrize(
    ("settings", "field"),
    [
        ({"kind": "pushed", "time_zone": "Mars/Olympus"}, "time_zone"),
        ({"kind": "pushed", "time_zone": "Europe"}, "time_zone"),
        ({"kind": "pushed", "grace": -1}, "grace"),
        ({"kind": "pushed", "seed": 1}, "seed"),
        ({"kind": "simulated", "rate": "fast"}, "rate"),
        ({"kind": "simulated", "items": 5}, "items"),
        ({"kind": "simulated", "scenario": "mall"}, "scenario"),
        ({"kind": "piped"}, "kind"),
    ],
)
def test_an_impossible_setting_is_named(local_client, settings, field):
    response = local_client.post("/api/streams", settings, "application/json")
    assert (response.status_code, response.json()["field"]) == (422, field), response.content


def test_a_window_that_could_never_close_is_refused(pushed, local_client):
    stream = pushed()
    response = local_client.post(
        "/api/runs", {"dataset": stream.id, "batch": "999mo", "window": 99}, "application/json"
    )
    assert (response.status_code, response.json()["field"]) == (422, "batch")
    assert stream.state()["runs"] == []


def test_a_name_that_is_not_text_is_refused(local_client):
    response = local_client.post("/api/streams", {"kind": "pushed", "name": "\ud800"}, "application/json")
    assert (response.status_code, response.json()["field"]) == (422, "name")


def test_a_run_that_has_ended_reports_no_lag_to_prometheus(pushed, local_client):
    run = local_client.post("/api/runs", {"dataset": pushed().id, "batch": 1}, "application/json").json()["id"]
    assert f'thuds_lag_baskets{{run="{run}"}}' in local_client.get("/metrics").text
    local_client.post(f"/api/runs/{run}/cancel")
    assert run not in local_client.get("/metrics").text
