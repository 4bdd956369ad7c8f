"""The Celery application. Each app's tasks are in its `tasks` module."""

import logging
import os
import time
from typing import Any

from celery import Celery, Task
from kombu.exceptions import OperationalError

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "thudsweb.settings")
# Celery prefers its own variables to the settings, so another project's would take this one's tasks away.
for _stray in [name for name in os.environ if name.startswith("CELERY_")]:
    del os.environ[_stray]
# Celery would run Django's checks, and so load every view, in each worker.
os.environ["CELERY_SKIP_CHECKS"] = "1"

# After a failure, so that a broker that hangs does not delay every request.
REST_SECONDS = 3
_failed_at = -float("inf")

log = logging.getLogger(__name__)

app = Celery("thudsweb")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.autodiscover_tasks()
app.autodiscover_tasks(["thudsweb.runs.execution"])
app.set_default()


def enqueue(task: Task, *args: Any, countdown: float = 0) -> None:
    """Send a task if the broker is up. The database is the record, and the sweep sends again what was lost."""
    global _failed_at
    if time.monotonic() - _failed_at < REST_SECONDS:
        return
    try:
        task.apply_async(args, countdown=countdown if countdown > 0 else None)
    except OperationalError as error:
        _failed_at = time.monotonic()
        log.warning("%s%r waits for the broker: %s", task.name, args, error)
