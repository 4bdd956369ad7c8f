"""Starting the server and the workers: check the surroundings, bring the database up to date, go."""

import logging
import os
import socket
import sys
import threading
import time
import webbrowser
from contextlib import suppress
from ipaddress import ip_address

import django
from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.core.management import call_command, execute_from_command_line
from django.db import OperationalError, connection
from django.db.migrations.executor import MigrationExecutor
from filelock import FileLock, Timeout

from thudsweb.runs.execution import compiler
from thudsweb.server.environment import thuds_command

log = logging.getLogger(__name__)


def serve(host: str, port: int, open_browser: bool) -> int:
    listener = _listen(host, port)
    address, port = listener.getsockname()[:2]
    bound = ip_address(address)
    name = "localhost" if bound.is_unspecified else f"[{host}]" if ":" in host else host
    os.environ.update(THUDS_LOOPBACK=str(int(bound.is_loopback)), THUDS_BOUND_HOST=name)
    _choose_settings()
    if not settings.REDIS_URL:
        compiler.start_compiling()
    _set_up_django()
    if settings.THUDS_TLS and not settings.THUDS_PROXIES:
        raise ImproperlyConfigured("THUDS_TLS needs THUDS_PROXIES: the address of the proxy that speaks HTTPS.")
    only_server = FileLock(settings.THUDS_HOME / "serve.lock")
    if not settings.REDIS_URL:
        try:
            only_server.acquire(blocking=False)
        except Timeout:
            raise ImproperlyConfigured(
                f"Another thuds serve is using {settings.THUDS_HOME}. Stop it, or give this one its own THUDS_HOME."
            ) from None
    _migrate()

    url = f"http://{name}:{port}/"
    print(f"thudsweb is at {url}  (data in {settings.THUDS_HOME}; Ctrl+C stops it)", file=sys.stderr)
    _explain_accounts()
    if connection.vendor != "sqlite":
        # SQLite's stays open: it keeps the files of the write-ahead log, which could not be made on a full disk.
        connection.close()
    if open_browser:
        # The socket is already listening, so the browser's request waits for the server instead of failing.
        threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()
    with suppress(KeyboardInterrupt):
        _run_uvicorn(listener)
    connection.close()
    # Python would wait for the worker's threads. What they were doing is in the database, and resumes.
    os._exit(0)


def work(concurrency: int | None) -> int:
    os.environ["THUDS_WORKER"] = "1"
    _set_up_django()
    if not settings.REDIS_URL:
        raise ImproperlyConfigured("A worker needs REDIS_URL. Without Redis, thuds serve does its own mining.")
    _wait_for_migrations()

    from thudsweb.server import worker

    return worker.run(concurrency)


def administer(arguments: list[str]) -> int:
    _set_up_django()
    _migrate()
    execute_from_command_line(["thuds", *arguments])
    return 0


def _choose_settings() -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "thudsweb.settings"
    os.umask(0o077)


def _set_up_django() -> None:
    _choose_settings()
    django.setup()

    from thudsweb.connections.services import check_environment

    check_environment()


def _listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        reason = os.strerror(error.errno) if error.errno and error.errno > 0 else "there is no such address"
        raise ImproperlyConfigured(f"Cannot listen on {host}:{port}: {reason}. Try another --port or --host.") from None


def _run_uvicorn(listener: socket.socket) -> None:
    import uvicorn

    from thudsweb.asgi import application

    config = uvicorn.Config(
        application,
        lifespan="on",
        log_config=None,
        access_log=False,
        server_header=False,
        proxy_headers=bool(settings.THUDS_PROXIES),
        forwarded_allow_ips=settings.THUDS_PROXIES,
        # Compressing each push for each viewer takes far longer than sending it.
        ws_per_message_deflate=False,
        ws_max_size=4096,
        timeout_graceful_shutdown=3,
    )
    uvicorn.Server(config).run([listener])


def _is_migrated() -> bool:
    executor = MigrationExecutor(connection)
    return not executor.migration_plan(executor.loader.graph.leaf_nodes())


def _migrate() -> None:
    from thudsweb.server import reserve

    reserve.release_if_needed()
    try:
        with FileLock(settings.THUDS_HOME / "migrate.lock"):
            if connection.vendor == "sqlite" and not connection.introspection.table_names():
                # Deleting a run then gives its room back to the disk.
                with connection.cursor() as cursor:
                    cursor.executescript("PRAGMA auto_vacuum = FULL; VACUUM")
            if not _is_migrated():
                call_command("migrate", verbosity=0, interactive=False, skip_checks=True)
    except OperationalError as error:
        raise ImproperlyConfigured(f"Cannot use the database: {error}") from None


def _wait_for_migrations() -> None:
    said = None
    while True:
        try:
            reason = None if _is_migrated() else "thuds serve has yet to set it up"
        except OperationalError as error:
            reason = str(error)
        connection.close()
        if reason is None:
            return
        if reason != said:
            log.info("Waiting for the database: %s", said := reason)
        time.sleep(0.5)


def _explain_accounts() -> None:
    from django.contrib.auth.models import User

    if settings.THUDS_ACCOUNTS and not User.objects.exclude(password__startswith="!").exists():
        command = f"{thuds_command()} user add NAME"
        print(f"Signing in is required here. Make the first account with: {command}", file=sys.stderr)
