"""Celery workers: a thread of the one-process server, or the processes of `thuds worker`."""

import logging
import os
import socket
import sys
import threading
import time
from datetime import timedelta
from typing import Any

from celery import bootsteps, signals
from django.db import close_old_connections
from django.utils import timezone

from thudsweb import scheduler
from thudsweb.celery import app
from thudsweb.datasets import tasks as imports
from thudsweb.runs.execution import compiler, conditions, runner
from thudsweb.runs.execution import tasks as runs
from thudsweb.runs.models import Worker
from thudsweb.server import reserve

log = logging.getLogger(__name__)

BEAT_SECONDS = 1.0
# Processes beyond the cores. One run never takes them, so an import or a small run starts at once beside a heavy one.
SPARE_PROCESSES = 2
# A container sees all of its host's cores, and each process takes memory and database connections.
MOST_DEFAULT_CORES = 8
EMBEDDED_THREADS = 16
# Workers find each other through the database.
_ALONE = {"without_mingle": True, "without_gossip": True, "without_heartbeat": True}


class Heartbeat(bootsteps.StartStopStep):
    """While a worker is connected to the broker, it says that it is alive and recovers what others lost."""

    requires = ("celery.worker.consumer.tasks:Tasks",)
    slots = 1
    timer: Any = None

    def start(self, consumer: Any) -> None:
        self.beat()
        self.timer = consumer.timer.call_repeatedly(BEAT_SECONDS, self.beat)
        log.info("Worker %s is ready.", _name())

    def stop(self, consumer: Any) -> None:
        if self.timer:
            self.timer.cancel()

    def beat(self) -> None:
        now = timezone.now()
        with conditions.outage_tolerated("heartbeat"):
            reserve.maintain()
            if not Worker.objects.filter(name=_name()).update(seen=now):
                Worker.objects.filter(seen__lt=now - timedelta(hours=1)).delete()
                Worker.objects.create(name=_name(), slots=self.slots, seen=now)
            if not conditions.disk_is_low():
                runs.recover()
                imports.recover()
                scheduler.recover()
        close_old_connections()


def start_embedded() -> None:
    def work() -> None:
        app.steps["consumer"].add(Heartbeat)
        app.WorkController(pool_cls="threads", concurrency=EMBEDDED_THREADS, **_ALONE).start()

    # A request gives up the GIL at every query, and by default waits 5 ms to get it back from a mining thread.
    sys.setswitchinterval(0.001)
    threading.Thread(target=work, name="worker", daemon=True).start()
    compiler.load_in_background()


def wind_down() -> None:
    """Let the slices in this process give their ranges back, so that they resume at once on the next start."""
    runner.stopping.set()
    time.sleep(2 * runner.TICK)


def run(concurrency: int | None) -> int:
    cores = os.cpu_count() or 1
    concurrency = concurrency or min(cores, MOST_DEFAULT_CORES) + SPARE_PROCESSES
    Heartbeat.slots = max(min(cores, concurrency - 1), 1)
    app.steps["consumer"].add(Heartbeat)
    signals.worker_process_init.connect(_load_kernels)
    signals.setup_logging.connect(_keep_django_logging)
    worker = app.Worker(hostname=f"thuds@{_name()}", pool_cls="prefork", concurrency=concurrency, quiet=True, **_ALONE)
    worker.start()
    return worker.exitcode or 0


def _name() -> str:
    return f"{socket.gethostname()}-{os.getpid()}"


def _load_kernels(**_: Any) -> None:
    compiler.load_in_background()


def _keep_django_logging(**_: Any) -> None:
    """Celery leaves logging alone when its signal has a receiver."""
