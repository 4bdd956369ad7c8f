"""The Celery application. Each app's tasks are in its `tasks` module."""

import logging
import os
from typing import Any

from celery import Celery, Task
from kombu.exceptions import OperationalError

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "thudsweb.settings")

log = logging.getLogger(__name__)

app = Celery("thudsweb")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.autodiscover_tasks()
app.autodiscover_tasks(["thudsweb.runs.execution"])
app.set_default()


def enqueue(task: Task, *args: Any, countdown: float = 0) -> None:
    """Send a task if the broker is up. The database is the record, and the sweep sends again what was lost."""
    try:
        task.apply_async(args, countdown=countdown if countdown > 0 else None)
    except OperationalError as error:
        log.warning("%s%r waits for the broker: %s", task.name, args, error)
