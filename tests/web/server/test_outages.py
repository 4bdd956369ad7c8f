"""A really full disk, a database that is down, and a Redis that is frozen or not to be trusted."""

import os
import signal
import subprocess
import sys
from contextlib import suppress

import pytest

from tests.deployment import ROOT, Deployment, Process, free_port, until
from tests.exports import MARCH


@pytest.fixture
def small_disk(tmp_path):
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=24m", "tmpfs", tmp_path], capture_output=True).returncode:
        pytest.xfail("Only a privileged user can mount a small disk")
    yield tmp_path
    subprocess.run(["umount", "--lazy", tmp_path], check=True)


def fill(disk):
    with suppress(OSError), (disk / "filler").open("ab", buffering=0) as filler:
        while True:
            filler.write(bytes(4096))


def test_on_a_full_disk_pages_still_answer_and_room_can_be_freed(small_disk):
    with Deployment(THUDS_HOME=str(small_disk / "home"), THUDS_MIN_FREE_MB="1") as server:
        first, second = server.upload(MARCH), server.upload(MARCH)
        until((small_disk / "home" / "reserve").exists)
        fill(small_disk)
        assert server.health()["problem"] == "disk-full"
        assert "disk is full" in server.http.get("/").text
        # What room the database's own files still have is used up too.
        refusal = until(lambda: (sent := server.http.post("/api/streams", json={"kind": "pushed"})).is_error and sent)
        assert refusal.status_code == 507
        assert server.http.delete(f"/api/datasets/{first}").status_code == 204

        server.web.kill()
        server.web.start()
        server.web.wait_until(server.health)
        assert server.http.delete(f"/api/datasets/{second}").status_code == 204


def test_without_the_database_every_way_in_answers_503_until_it_is_back(real_services):
    with Deployment(workers=0) as server:
        server.postgres.stop(signal.SIGQUIT)
        assert server.health()["problem"] == "no-database"
        upload = server.http.post("/api/datasets", files={"file": ("march.csv", MARCH)})
        for answer in (server.http.get("/"), server.http.get("/api/runs"), upload):
            assert (answer.status_code, "cannot use its database" in answer.text) == (503, True)
        server.postgres.start()
        until(lambda: server.http.get("/").status_code == 200)


def test_a_frozen_redis_holds_no_upload_up_and_the_import_follows(cluster):
    cluster.redis.process.suspend()
    try:
        sent = cluster.http.post("/api/datasets", files={"file": ("march.csv", MARCH)})
        assert sent.status_code == 201
        assert cluster.health()["problem"] == "no-redis"
    finally:
        cluster.redis.process.resume()
    until(lambda: cluster.get(f"/api/datasets/{sent.json()['id']}")["status"] == "ready")


def test_the_brokers_certificate_is_checked(real_services, tmp_path):
    key, certificate, port = tmp_path / "key.pem", tmp_path / "certificate.pem", free_port()
    make = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=localhost"]
    subprocess.run([*make, "-keyout", key, "-out", certificate], check=True, capture_output=True)
    tls = ["--tls-cert-file", str(certificate), "--tls-key-file", str(key), "--tls-auth-clients", "no"]
    command = ["redis-server", "--bind", "127.0.0.1", "--port", "0", "--tls-port", str(port), "--save", "", *tls]

    def complaint(url):
        program = "from thudsweb.celery import app; app.connection_for_write().ensure_connection(max_retries=0)"
        environment = os.environ | {"REDIS_URL": url}
        return subprocess.run([sys.executable, "-c", program], env=environment, cwd=ROOT, capture_output=True).stderr

    redis = Process(command, tmp_path / "redis.log", cwd=tmp_path)
    try:
        redis.wait_until(lambda: "Ready to accept" in redis.log.read_text())
        assert b"CERTIFICATE_VERIFY_FAILED" in complaint(f"rediss://localhost:{port}/0")
        assert not complaint(f"rediss://localhost:{port}/0?ssl_ca_certs={certificate}")
        assert b"mismatch" in complaint(f"rediss://127.0.0.1:{port}/0?ssl_ca_certs={certificate}")
    finally:
        redis.kill()
