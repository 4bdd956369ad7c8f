"""A data folder of the last release opens whole, and goes on working."""

import json
import sqlite3
import tarfile
from contextlib import closing
from decimal import Decimal
from pathlib import Path

import pytest

from miner.simulate import Shop
from tests import reference
from tests.deployment import Deployment, until
from tests.windows import answers


@pytest.fixture(scope="module")
def old():
    deployment = Deployment()
    with tarfile.open(Path(__file__).with_name("8d24106.tar.xz")) as archive:
        archive.extractall(deployment.home, filter="data")
    deployment.recorded = json.loads((deployment.home / "recorded.json").read_text())
    deployment.runs = {name: run["id"] for name, run in deployment.recorded["runs"].items()}
    deployment.datasets = {name: dataset["id"] for name, dataset in deployment.recorded["datasets"].items()}
    with deployment:
        yield deployment


def pick(values, *names):
    return {name: values[name] for name in names}


def rows(windows):
    return [
        [(tuple(row["items"]), Decimal(str(row["utility"])), row["baskets"]) for row in window["itemsets"]]
        for window in windows
    ]


def test_runs_windows_and_the_orders_behind_them_are_as_they_were(old):
    for name, run in old.runs.items():
        kept = ("name", "status", "pace", "first_window", "next_window", "total_windows", "shared", "created")
        assert pick(old.run(run), *kept) == pick(old.recorded["runs"][name], *kept)
        assert old.windows(run) == old.recorded["windows"][name]
        bundle, kept = old.get(f"/api/runs/{run}/bundle", rank=1, window=0), ("items", "utility", "baskets", "orders")
        assert pick(bundle, *kept) == pick(old.recorded["bundles"][name], *kept)


def test_datasets_are_as_they_were(old):
    for name, was in old.recorded["datasets"].items():
        kept = {"name", "kind", "status", "baskets", "lines", "items", "total", "measures"} & set(was)
        assert pick(old.get(f"/api/datasets/{old.datasets[name]}"), *kept) == pick(was, *kept)


def test_every_page_opens(old):
    pages = ["/", *(dataset["url"] for dataset in old.recorded["datasets"].values())]
    for run in old.recorded["runs"].values():
        parts = ("", "/charts", "/bundle?window=0&rank=1", "/compare", "/engines", "/export.csv", "/export.html")
        pages += [run["url"] + part for part in parts]
        pages += [run["url"] + part for part in ("/by-excess", "/offers/list", "/offers.csv")]
        pages += [f"/api{run['url']}/windows/0/{topic}" for topic in ("chance", "track", "largest-order")]
        pages.append(f"/runs/new/{run['dataset']}?from={run['id']}")
    statuses = {page: old.http.get(page, follow_redirects=True).status_code for page in pages}
    assert {page: status for page, status in statuses.items() if status != 200} == {}


def test_share_links_stay_the_same(old):
    for name, token in old.recorded["share"].items():
        assert old.post(f"/api/runs/{old.runs[name]}/share")["token"] == token


def test_a_paused_run_goes_on_to_the_same_answer(old):
    run = old.runs["paused"]
    old.post(f"/api/runs/{run}/pace", pace=0)
    old.post(f"/api/runs/{run}/resume")
    assert rows(old.finish(run)) == rows(old.recorded["windows"]["thuds"])


@pytest.mark.parametrize("name", ["kept", "discarded"])
def test_a_dataset_takes_new_runs_and_more_files(old, name):
    dataset, query = old.datasets[name], old.recorded["runs"]["done"]["query"]
    assert rows(old.finish(old.start(dataset, **query))) == rows(old.recorded["windows"]["done"])

    lines = b"".join(Shop(items=40, seed=7).csv(800)).splitlines(keepends=True)
    known = len(b"".join(Shop(items=40, seed=7).csv(600)).splitlines())
    more = {"file": ("more.csv", b"".join(lines[:1] + lines[known:]))}
    assert old.http.post(f"/api/datasets/{dataset}/files", files=more).is_success
    until(lambda: old.get(f"/api/datasets/{dataset}")["status"] != "importing")
    appended, whole = (old.finish(old.start(each, **query)) for each in (dataset, old.upload(b"".join(lines))))
    assert answers(appended) == answers(whole)
    if name == "kept":
        old.post(f"/api/runs/{old.runs['done']}/follow")
        assert answers(old.finish(old.runs["done"])) == answers(whole)


def test_a_pushed_stream_knows_its_token_and_its_baskets_and_its_run_goes_on(old):
    baskets, path = old.recorded["pushed"], f"/api/streams/{old.datasets['pushed']}/baskets"
    answer = old.http.post(path, json=baskets, headers={"Authorization": "Bearer till_example"}).json()
    assert pick(answer, "accepted", "duplicates") == {"accepted": 40, "duplicates": 100}
    values = [{item: Decimal(value) for item, value in basket["items"].items()} for basket in baskets]
    expected = [reference.answer(window, k=5, min_items=2) for window in reference.windows(values, 20, 2)]
    old.reach(old.runs["counted"], len(expected))
    assert rows(old.windows(old.runs["counted"])) == expected


def test_a_simulated_stream_goes_on(old):
    assert old.http.patch(f"/api/streams/{old.datasets['simulated']}", json={"paused": False}).is_success
    assert old.reach(old.runs["simulated"], len(old.recorded["windows"]["simulated"]) + 1)["status"] == "running"


def test_a_stored_query_with_an_unknown_key_breaks_no_page(old):
    with closing(sqlite3.connect(old.home / "thuds.sqlite3", timeout=60)) as database, database:
        database.execute("UPDATE runs_run SET settings = json_set(settings, '$.retired', 1), name = ''")
    run = old.recorded["runs"]["done"]["url"]
    for page in ("/", "/api/runs", run, f"{run}/structure", old.recorded["datasets"]["kept"]["url"]):
        assert old.http.get(page).status_code == 200, page
