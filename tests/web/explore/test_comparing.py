import json

import orjson
import pytest
from django.db.models import F

import miner
from miner.engines import ENGINES
from tests.deployment import until
from thudsweb.explore.engine_comparison import VARIANTS
from thudsweb.runs import services
from thudsweb.runs.models import Run, StreamOffset
from thudsweb.streams.services import create_demo


@pytest.fixture
def compare(local_client, work_off):
    def start(run, *variants):
        local_client.post(f"/runs/{run.pk}/engines/start", {"variant": variants})
        work_off()

    return start


def scoreboard(client, run):
    return client.get(f"/api/runs/{run.pk}/engines").json()


def test_every_variant_agrees_and_is_started_once(local_client, mined, compare):
    run = mined()
    assert scoreboard(local_client, run)["agree"] is None
    compare(run, *VARIANTS)
    compare(run, "thuds")
    board = scoreboard(local_client, run)

    assert [row["title"] for row in board["runs"]] == [variant.title for variant in VARIANTS.values()]
    assert (board["agree"], board["live"], board["shared_windows"]) == (True, False, 9)
    assert {row["checked"] for row in board["runs"][1:]} == {9}
    assert len(board["figures"]["time"]["data"]) == len(VARIANTS)
    hupms = run.engine_runs.get(variant="hupms").run
    candidates = sum(json.loads(bytes(window.body))["candidates"] for window in hupms.shown())
    assert next(row["candidates"] for row in board["runs"] if row["title"] == "HUPMS") == candidates

    local_client.post(f"/runs/{run.pk}/engines/clear")
    assert list(Run.objects.all()) == [run]


def test_a_different_answer_is_reported(local_client, mined, compare):
    run = mined()
    compare(run, "thuds")
    window = run.engine_runs.get().run.windows.get(index=5)
    window.summary = orjson.dumps(orjson.loads(bytes(window.summary)) | {"digest": "other"})
    window.save()
    board = scoreboard(local_client, run)
    assert (board["agree"], board["runs"][1]["first_difference"]) == (False, 5)


def test_a_window_over_budget_is_neither_agreement_nor_difference(local_client, mined, compare):
    run = mined(max_nodes=1)
    compare(run, "lattice")
    board = scoreboard(local_client, run)
    assert (board["agree"], board["runs"][1]["over_budget"]) == (None, 9)


def test_an_engine_that_refuses_says_why(local_client, mined, compare):
    run = mined(measure="profit")
    compare(run, "thuds")
    page = local_client.get(f"/runs/{run.pk}/engines").text
    assert f"{ENGINES['lattice'].title} is not exact on negative values" in page
    assert Run.objects.count() == 1


def test_runs_that_joined_a_stream_apart_are_lined_up(local_client, user, work_off):
    dataset, query = create_demo(user)
    run = services.start(user, dataset, query)
    local_client.post(f"/runs/{run.pk}/engines/start", {"variant": "closure"})
    StreamOffset.objects.filter(pk=run.engine_runs.get().run_id).update(origin=F("origin") + 2)
    until(lambda: work_off(most=1) or scoreboard(local_client, run)["runs"][1]["checked"], seconds=40)
    board = scoreboard(local_client, run)
    assert (board["agree"], board["live"]) == (True, True)


def test_engines_that_refuse_a_few_losses_can_be_compared_without_their_item(local_client, mined):
    run = mined(miner.mine([{"tea": 3, "jam": 1}, {"Bad debt": -7}] * 6).ledger)
    assert "Bad debt at -7 in order 2" in local_client.get(f"/runs/{run.pk}/engines").text
    page = local_client.post(f"/runs/{run.pk}/exclude", {"item": "Bad debt", "then": "engines"}, follow=True)
    assert not any(choice.refusal for choice in page.context["choices"])
