"""`thuds serve` and `thuds worker` as someone who deploys them meets them."""

import re
import signal
import subprocess
import sys
import sysconfig

import pytest
from django.conf import settings

from tests.deployment import ROOT, Deployment, until
from tests.exports import MARCH
from thudsweb.server import environment


@pytest.fixture(scope="module")
def small():
    with Deployment(THUDS_MAX_UPLOAD_MB="1") as deployment:
        yield deployment


def test_help_loads_nothing_heavy():
    program = "import sys, thudsweb.cli\ntry: thudsweb.cli.main(['--help'])\nfinally: print(*sys.modules)"
    printed = subprocess.run([sys.executable, "-c", program], cwd=ROOT, capture_output=True, text=True).stdout.split()
    assert {"serve", "worker", "mine", "inspect", "simulate"} <= set(printed)
    assert not {"django", "celery", "numpy", "numba"} & set(printed)


def test_every_asset_is_served_from_here(small):
    links = re.findall(r'(?:src|href)="([^"]+)"', small.http.get("/api/docs").text)
    assert links
    [plotly] = re.findall(r'data-plotly="([^"]+)"', small.http.get("/").text)
    assert small.http.get(plotly).content.endswith((ROOT / "miner/output/plotly/plotly-basic.min.js").read_bytes())
    for link in [*links, plotly]:
        assert link.startswith("/static/")
        assert small.http.get(link).status_code == 200
    tag = small.http.get(links[0]).headers["etag"]
    assert small.http.get(links[0], headers={"if-none-match": tag}).status_code == 304
    assert {"/api/runs", "/api/datasets"} <= set(small.get("/api/openapi.json")["paths"])


def test_browsers_keep_assets_under_an_address_that_changes_with_them(small, tmp_path):
    [script] = re.findall(r'src="([^"]+/site.js)"', small.http.get("/").text)
    assert script == f"{settings.STATIC_URL}js/site.js"
    assert "max-age=31536000" in small.http.get(script).headers["cache-control"]
    (tmp_path / "js").mkdir()
    (tmp_path / "js" / "site.js").write_text("one")
    before = environment.assets_digest(tmp_path)
    (tmp_path / "js" / "site.js").write_text("two")
    assert environment.assets_digest(tmp_path) != before


def test_an_upload_over_the_limit_is_refused_whether_or_not_it_says_its_length(small):
    declared = small.http.post("/api/datasets", files={"file": ("big.csv", b"x" * (2 << 20))})
    chunks = (b"x" * (1 << 16) for _ in range(32))
    chunked = small.http.post(
        "/api/datasets", content=chunks, headers={"content-type": "multipart/form-data; boundary=b"}
    )
    for response in (declared, chunked):
        assert response.status_code == 413
        assert "limit of 1 MB" in response.json()["detail"]
    assert not list((small.home / "tmp").iterdir())


def test_health_and_metrics(small):
    until(lambda: small.health()["workers"])
    assert small.health() == {"status": "ok", "problem": None, "workers": 1}
    metrics = small.http.get("/metrics").text
    assert "thuds_queue_depth 0.0" in metrics
    assert "thuds_lag_baskets" in metrics
    assert "thuds_window_seconds" in metrics


def test_with_accounts_metrics_take_their_own_token(client, db, settings):
    settings.THUDS_ACCOUNTS = True
    assert client.get("/healthz").status_code == 200
    assert client.get("/metrics", headers={"authorization": "Bearer "}).status_code == 403
    settings.THUDS_METRICS_TOKEN = "scraper"
    assert client.get("/metrics", headers={"authorization": "Bearer other"}).status_code == 403
    assert client.get("/metrics", headers={"authorization": "Bearer scraper"}).status_code == 200


def test_the_secret_is_generated_and_private(small):
    secret = small.home / "secret-key"
    assert len(secret.read_text()) >= 50
    assert secret.stat().st_mode & 0o077 == 0


def test_mistakes_in_starting_get_one_plain_line(small):
    for arguments, words in [
        (["serve", "--port", str(small.port)], "Address already in use"),
        (["serve", "--port", "0"], "Another thuds serve"),
        (["serve", "--port", "http"], "must be a number"),
        (["worker"], "needs REDIS_URL"),
    ]:
        outcome = small.command(*arguments)
        assert (outcome.returncode, outcome.stderr.count("\n")) == (2, 1)
        assert words in outcome.stderr


def test_the_deployment_check_is_clean_behind_tls(small):
    environment = small.environment | {"THUDS_TLS": "1", "THUDS_HOSTS": "thuds.example"}
    command = [sys.executable, "manage.py", "check", "--deploy", "--fail-level", "WARNING"]
    outcome = subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True)
    assert outcome.returncode == 0, outcome.stderr


def test_the_migrations_match_the_models(small):
    command = [sys.executable, "manage.py", "makemigrations", "--check"]
    outcome = subprocess.run(command, cwd=ROOT, env=small.environment, capture_output=True, text=True)
    assert outcome.returncode == 0, outcome.stdout


def test_another_projects_variables_are_ignored():
    with Deployment(CELERY_BROKER_URL="nonesuch://", DJANGO_SETTINGS_MODULE="other.settings") as server:
        server.upload(MARCH)


def test_a_restored_data_folder_becomes_private(tmp_path, monkeypatch):
    restored = [tmp_path, tmp_path / "datasets", tmp_path / "thuds.sqlite3", tmp_path / "secret-key"]
    restored[1].mkdir()
    for path in restored:
        path.touch()
        path.chmod(0o755)
    monkeypatch.setenv("THUDS_HOME", str(tmp_path))
    environment.data_folder()
    assert [path.stat().st_mode & 0o777 for path in restored] == [0o700] * 4


def test_a_proxy_at_an_unexpected_address_is_not_redirected_for_ever():
    with Deployment(THUDS_TLS="1", THUDS_HOSTS="thuds.example", THUDS_PROXIES="192.0.2.1") as server:
        assert server.http.get("/account/sign-in/").status_code == 301
        assert server.http.get("/account/sign-in/", headers={"x-forwarded-proto": "https"}).status_code == 200


def test_the_command_is_shown_as_it_must_be_typed(monkeypatch):
    monkeypatch.setenv("PATH", "")
    assert subprocess.run([environment.thuds_command(), "--version"], capture_output=True).returncode == 0
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts"))
    assert environment.thuds_command() == "thuds"


def test_old_names_of_time_zones_need_none_of_the_systems():
    program = "import zoneinfo; zoneinfo.reset_tzpath([]); zoneinfo.ZoneInfo('Asia/Calcutta')"
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0


def test_whatever_shows_a_token_is_not_stored_by_the_browser(small):
    stream = small.post("/api/streams", kind="pushed")
    for path in (f"/streams/{stream['id']}", f"/api/streams/{stream['id']}", "/account/tokens/"):
        answer = small.http.get(path)
        assert (answer.status_code, "no-store" in answer.headers["cache-control"]) == (200, True)


def test_ctrl_c_stops_the_server_quietly(server):
    assert server.web.stop(signal.SIGINT) == 0
    assert "Traceback" not in server.logs
