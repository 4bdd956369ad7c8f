"""Starting, reading and steering a run over HTTP."""

import json
import uuid

import pytest
from django.contrib.auth.models import User
from django.test import Client

from tests.windows import answers, library_answers
from thudsweb.datasets.models import Dataset
from thudsweb.runs import windows
from thudsweb.runs.models import Range, Run, Window

SETTINGS = {"k": 5, "batch": 100, "window": 3}


@pytest.fixture
def post(local_client):
    return lambda path, **body: local_client.post(path, json.dumps(body), "application/json")


@pytest.fixture
def run(post, dataset):
    response = post("/api/runs", dataset=str(dataset.pk), **SETTINGS)
    assert response.status_code == 201
    assert response.json()["status"] == "queued"
    return f"/api/runs/{response.json()['id']}"


def test_a_run_gives_the_librarys_windows(local_client, run, work_off, ledger):
    work_off()
    state = local_client.get(run).json()
    assert (state["status"], state["next_window"], state["total_windows"]) == ("done", 18, 18)
    assert answers(local_client.get(f"{run}/windows").json()["windows"]) == library_answers(ledger, **SETTINGS)
    assert not Range.objects.exists()


def test_windows_come_in_pages(local_client, run, work_off, monkeypatch):
    work_off()

    def indexes(query):
        page = local_client.get(f"{run}/windows?{query}").json()
        return [window["window"] for window in page["windows"]], page["more"]

    assert indexes("limit=2") == ([0, 1], True)
    assert indexes("after=15") == ([16, 17], False)
    assert indexes("after=17") == ([], False)
    monkeypatch.setattr(windows, "PAGE_BYTES", 1)
    assert indexes("after=3") == ([4], True)
    assert local_client.get(f"{run}/windows/7").json()["window"] == 7
    assert local_client.get(f"{run}/windows/{10**30}").status_code == 404
    assert local_client.get(f"{run}/windows?after=x").json()["field"] == "after"
    assert [each["window"] for each in local_client.get(f"{run}/summaries?after=15").json()["summaries"]] == [16, 17]


@pytest.mark.parametrize(
    ("field", "settings"),
    [
        ("k", {"k": 0}),
        ("k", {"k": 5, "min_utility": 3}),
        ("k", {"k": True}),
        ("batch", {"batch": "fortnight"}),
        ("window", {"window": -1}),
        ("max_items", {"min_items": 3, "max_items": 2}),
        ("engine", {"engine": "apriori"}),
        ("engine", {"engine": ["closure"]}),
        ("engine", {"engine": "thuds", "closed": True}),
        ("measure", {"measure": "joy"}),
        ("measure", {"measure": 5}),
        ("with_items", {"with_items": ["no such product"]}),
        ("without_orders", {"without_orders": ["\ud800"]}),
        ("where", {"where": {"category": ["\0"]}}),
        ("top", {"top": 5}),
        ("pace", {"pace": -1}),
        ("pace", {"pace": "slow"}),
        ("name", {"name": "x" * 201}),
        ("dataset", {"dataset": "7"}),
    ],
)
def test_an_impossible_setting_is_refused_before_anything_is_saved(post, dataset, field, settings):
    response = post("/api/runs", **{"dataset": str(dataset.pk)} | settings)
    assert response.status_code == 422
    assert response.json()["field"] == field
    assert response.json()["detail"].startswith(f"{field}: ")
    assert not Run.objects.exists()


@pytest.mark.parametrize("body", ["", "{", "[]", "null", '"run"'])
def test_a_body_that_is_no_object_is_refused(local_client, body):
    response = local_client.post("/api/runs", body, "application/json")
    assert response.status_code in (400, 422)
    assert isinstance(response.json()["detail"], str)


def test_an_unknown_path_answers_in_json(local_client):
    response = local_client.get("/api/runs/7")
    assert response.status_code == 404
    assert "/api/docs" in response.json()["detail"]


def test_a_dataset_must_exist_and_be_ready(post, user):
    assert post("/api/runs", dataset=str(uuid.uuid4())).status_code == 404
    importing = Dataset.objects.create(owner=user, name="Soon")
    assert "still being read" in post("/api/runs", dataset=str(importing.pk)).json()["detail"]


def test_a_paused_run_waits_and_resumes_where_it_was(local_client, post, run, work_off, ledger):
    post(f"{run}/pace", pace=60)
    work_off(most=3)
    assert post(f"{run}/pause").json()["status"] == "paused"
    post(f"{run}/pace", pace=0)
    work_off()
    assert local_client.get(run).json()["next_window"] == 1
    assert post(f"{run}/resume").json()["status"] == "running"
    work_off()
    assert answers(local_client.get(f"{run}/windows").json()["windows"]) == library_answers(ledger, **SETTINGS)


def test_a_cancelled_run_keeps_its_windows_and_cannot_go_on(local_client, post, run, work_off):
    post(f"{run}/pace", pace=60)
    work_off(most=1)
    assert post(f"{run}/cancel").json()["status"] == "cancelled"
    assert post(f"{run}/cancel").status_code == 200
    work_off()
    assert len(local_client.get(f"{run}/windows").json()["windows"]) == 1
    refusal = post(f"{run}/resume")
    assert (refusal.status_code, refusal.json()["detail"]) == (
        409,
        "This run has ended (cancelled), so it cannot be resumed.",
    )


def test_deleting_a_run_or_its_dataset_leaves_nothing(local_client, post, run, dataset, work_off):
    post("/api/runs", dataset=str(dataset.pk), pace=60, **SETTINGS)
    work_off(most=4)
    assert local_client.delete(run).status_code == 204
    assert local_client.get(run).status_code == 404
    dataset.delete()
    work_off()
    assert not (Run.objects.exists() or Window.objects.exists() or Range.objects.exists())


def test_a_share_link_reads_and_nothing_else_until_it_is_revoked(local_client, post, run, work_off):
    work_off()
    nobody, other = Client(), Client()
    other.force_login(User.objects.create(username="other"))
    reads = [run, f"{run}/windows", f"{run}/windows/0", f"{run}/summaries"]

    def statuses(token):
        return {client.get(f"{path}?share={token}").status_code for client in (nobody, other) for path in reads}

    assert statuses("") == {404}
    token = post(f"{run}/share").json()["token"]
    assert post(f"{run}/share").json()["token"] == token
    assert (statuses(token), statuses(""), statuses(token[:-1])) == ({200}, {404}, {404})
    for client, refusal in ((nobody, 401), (other, 404)):
        for action in ("pause", "resume", "cancel", "share"):
            assert client.post(f"{run}/{action}?share={token}").status_code == refusal
        assert client.delete(f"{run}?share={token}").status_code == refusal
    assert other.get("/api/runs").json()["runs"] == []
    local_client.delete(f"{run}/share")
    assert statuses(token) == {404}
    assert post(f"{run}/share").json()["token"] != token


def test_listing_takes_the_same_queries_for_any_number_of_runs(local_client, post, dataset, django_assert_num_queries):
    for _ in range(5):
        post("/api/runs", dataset=str(dataset.pk))
    with django_assert_num_queries(2):
        assert len(local_client.get("/api/runs").json()["runs"]) == 5


def test_a_fault_in_the_api_is_answered_in_json(local_client, run, monkeypatch):
    monkeypatch.setattr(windows, "page", None)
    local_client.raise_request_exception = False
    response = local_client.get(f"{run}/windows")
    assert (response.status_code, list(response.json())) == (500, ["detail"])
