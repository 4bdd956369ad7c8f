"""Django on a temporary data folder, and real servers for the tests that need them."""

import os
import shutil
import tempfile

import django
import pytest

from tests.deployment import Deployment, is_setting, missing_services

NO_SKIPS = os.environ.get("THUDS_NO_SKIPS") == "1"
HOME = tempfile.mkdtemp(prefix="thuds-tests-")

# Tests never touch the data or the servers that the developer's shell points at.
for variable in [name for name in os.environ if is_setting(name) and name != "THUDS_NO_SKIPS"]:
    del os.environ[variable]
os.environ.update(DJANGO_SETTINGS_MODULE="thudsweb.settings", THUDS_HOME=HOME, THUDS_LOOPBACK="1")
django.setup()


def pytest_unconfigure():
    shutil.rmtree(HOME, ignore_errors=True)


def _forbid_skip(report):
    if NO_SKIPS and report.skipped and not hasattr(report, "wasxfail"):
        report.outcome, report.longrepr = "failed", f"THUDS_NO_SKIPS forbids this: {report.longrepr[2]}"
    return report


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _forbid_skip((yield))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = _forbid_skip((yield))
    if report.failed:
        servers = [value for value in getattr(item, "funcargs", {}).values() if isinstance(value, Deployment)]
        report.sections += [("Server logs", server.logs[-20_000:]) for server in servers]
    return report


@pytest.fixture
def user(db):
    """The one user of a server on loopback."""
    from thudsweb.access.rules import local_user

    return local_user()


@pytest.fixture
def local_client(user):
    """Django's test client, as that user's browser."""
    from django.test import Client

    return Client(headers={"host": "localhost"})


@pytest.fixture
def work_off(transactional_db):
    """A function that runs the queued tasks here and now, without their delays, until there are none or `most` ran."""
    from thudsweb.celery import app

    app.loader.import_default_modules()
    with app.connection_for_read() as connection, connection.SimpleQueue("celery", no_ack=True) as queue:
        queue.clear()

        def work(most=200):
            for _ in range(most):
                if not queue.qsize():
                    return
                message = queue.get_nowait()
                args, keywords, _ = message.payload
                app.tasks[message.headers["task"]](*args, **keywords)

        yield work


@pytest.fixture(scope="module")
def server():
    """The one-process server."""
    with Deployment() as deployment:
        yield deployment


@pytest.fixture(scope="session")
def real_services():
    if missing := missing_services():
        pytest.skip(f"{' and '.join(missing)} must be installed")


@pytest.fixture(scope="module")
def cluster(real_services):
    """A web process, Redis, PostgreSQL and a worker with two processes."""
    with Deployment(workers=1, concurrency=2) as deployment:
        yield deployment


@pytest.fixture(scope="module", params=["server", "cluster"])
def each_mode(request):
    return request.getfixturevalue(request.param)
